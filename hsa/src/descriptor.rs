//! The kernel descriptor: the 64 bytes behind a `NAME.kd` symbol.

use bytemuck::{Pod, Zeroable};

/// The fields that hardware reads to start a kernel, as LLVM's "User Guide for AMDGPU Backend"
/// lays them out.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct KernelDescriptor {
    pub group_segment_fixed_size: u32,
    pub private_segment_fixed_size: u32,
    pub kernarg_size: u32,
    reserved0: u32,
    /// From the descriptor to the first instruction.
    pub kernel_code_entry_byte_offset: i64,
    reserved1: [u32; 5],
    pub compute_pgm_rsrc3: u32,
    pub compute_pgm_rsrc1: u32,
    pub compute_pgm_rsrc2: u32,
    pub kernel_code_properties: u16,
    pub kernarg_preload: u16,
    reserved2: u32,
}

impl KernelDescriptor {
    pub const SIZE: usize = 64;

    pub fn from_bytes(bytes: [u8; Self::SIZE]) -> Self {
        bytemuck::cast(bytes)
    }

    /// The work-items in one of the kernel's waves.
    pub fn lanes(&self) -> u32 {
        if self.kernel_code_properties & 1 << 10 != 0 { 32 } else { 64 }
    }
}
