//! The AQL kernel dispatch packet.

use bytemuck::{Pod, Zeroable};
use hsa_sys::*;

/// The shape of a launch, in whole work-groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    groups: [u32; 3],
    group_size: [u16; 3],
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{groups} blocks of {group_size} threads do not fit a dispatch packet, \
     which counts the threads of a dimension in 32 bits and those of a block in 16"
)]
pub struct GridTooLarge {
    pub groups: u32,
    pub group_size: u32,
}

impl Grid {
    pub fn new(groups: [u32; 3], group_size: [u32; 3]) -> Result<Self, GridTooLarge> {
        for (groups, group_size) in groups.into_iter().zip(group_size) {
            if group_size > u16::MAX.into() || groups.checked_mul(group_size).is_none() {
                return Err(GridTooLarge { groups, group_size });
            }
        }
        let group_size = group_size.map(|size| size as u16);
        Ok(Self { groups, group_size })
    }

    pub fn groups(&self) -> [u32; 3] {
        self.groups
    }

    pub fn group_size(&self) -> [u16; 3] {
        self.group_size
    }

    pub fn work_items(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.groups[axis] * u32::from(self.group_size[axis]))
    }

    /// Unused dimensions must be 1, so a grid that uses x and z has three.
    pub fn dimensions(&self) -> u16 {
        let last_used = self.work_items().iter().rposition(|&items| items > 1);
        last_used.map_or(1, |axis| axis as u16 + 1)
    }
}

/// `hsa_kernel_dispatch_packet_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct DispatchPacket {
    pub header: u16,
    /// The number of dimensions.
    pub setup: u16,
    pub workgroup_size: [u16; 3],
    pub reserved0: u16,
    /// In work-items, not work-groups.
    pub grid_size: [u32; 3],
    /// Bytes of stack for each work-item.
    pub private_segment_size: u32,
    /// Bytes of LDS for each work-group.
    pub group_segment_size: u32,
    /// The address of a [`crate::KernelDescriptor`].
    pub kernel_object: u64,
    pub kernarg_address: u64,
    pub reserved2: u64,
    pub completion_signal: u64,
}

// It has arrays and plain integers for convenience, but must lie as the header's does.
const _: () = {
    use std::mem::offset_of;
    macro_rules! same_offsets {
        ($($ours:ident $theirs:ident),*) => {$(
            assert!(offset_of!(DispatchPacket, $ours) == offset_of!(hsa_kernel_dispatch_packet_t, $theirs));
        )*};
    }
    assert!(size_of::<DispatchPacket>() == size_of::<hsa_kernel_dispatch_packet_t>());
    same_offsets!(
        setup setup, workgroup_size workgroup_size_x, grid_size grid_size_x,
        private_segment_size private_segment_size, group_segment_size group_segment_size,
        kernel_object kernel_object, kernarg_address kernarg_address,
        completion_signal completion_signal
    );
};

impl DispatchPacket {
    const HEADER: u32 = HSA_PACKET_TYPE_KERNEL_DISPATCH
        | 1 << HSA_PACKET_HEADER_BARRIER
        | HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE
        | HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;

    /// A dispatch that follows all earlier ones and is coherent with the host at both ends.
    /// Its segment sizes and completion signal start at zero.
    pub fn new(grid: Grid, kernel_object: u64, kernarg_address: u64) -> Self {
        Self {
            header: Self::HEADER as u16,
            setup: grid.dimensions(),
            workgroup_size: grid.group_size(),
            grid_size: grid.work_items(),
            kernel_object,
            kernarg_address,
            ..Self::zeroed()
        }
    }

    /// Whether the header says that this is a kernel dispatch, and not another kind of packet.
    pub fn is_kernel_dispatch(&self) -> bool {
        u32::from(self.header & 0xff) == HSA_PACKET_TYPE_KERNEL_DISPATCH
    }

    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::bytes_of(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_packet_has_the_specified_layout() {
        let grid = Grid::new([5, 1, 2], [64, 1, 3]).unwrap();
        let packet = DispatchPacket {
            private_segment_size: 0x4000,
            group_segment_size: 0x100,
            completion_signal: 0xcc,
            ..DispatchPacket::new(grid, 0xaa, 0xbb)
        };
        let words: &[u32] = bytemuck::cast_slice(packet.as_bytes());
        assert_eq!(words[..3], [0x0003_1502, 0x0001_0040, 3]);
        assert_eq!(words[3..8], [320, 1, 6, 0x4000, 0x100]);
        assert_eq!(words[8..], [0xaa, 0, 0xbb, 0, 0, 0, 0xcc, 0]);
    }

    #[test]
    fn the_last_used_axis_gives_the_dimensions() {
        let dimensions = |groups, size| Grid::new(groups, size).unwrap().dimensions();
        assert_eq!(dimensions([1, 1, 1], [1, 1, 1]), 1);
        assert_eq!(dimensions([1, 1, 1], [1, 2, 1]), 2);
        assert_eq!(dimensions([4, 1, 2], [1, 1, 1]), 3);
    }

    #[test]
    fn a_grid_that_overflows_the_packet_is_refused() {
        assert!(Grid::new([1 << 22, 1, 1], [1023, 1, 1]).is_ok());
        assert!(Grid::new([1 << 22, 1, 1], [1024, 1, 1]).is_err());
        assert!(Grid::new([1, 1, 1], [1, 1 << 16, 1]).is_err());
    }
}
