//! A launch in the form that AMD devices take, real or emulated.

use gpu_hsa::{DispatchPacket, HiddenArgument, fill_hidden_arguments};

use super::{DeviceError, GridLimits, Launch, Resources};
use crate::image::Kernel;

/// libc's allocator finds a block's header by masking an address.
pub const HEAP_ALIGNMENT: usize = 2 << 20;

pub const LIMITS: GridLimits = GridLimits {
    threads_per_block: 1024,
    threads: [1024; 3],
    blocks: [u32::MAX; 3],
    threads_per_axis: u32::MAX as u64,
};

pub fn descriptor_symbol(kernel: &Kernel) -> String {
    format!("{}.kd", kernel.name)
}

/// The launch's arguments with the hidden ones filled in.
pub fn arguments(launch: &Launch) -> Result<Vec<u8>, DeviceError> {
    let hidden = launch.kernel.parameters.iter().filter_map(|parameter| {
        let (offset, size) = (parameter.offset as usize, parameter.bytes as usize);
        Some(HiddenArgument { kind: parameter.hidden.as_deref()?, offset, size })
    });
    let mut block = launch.arguments.clone();
    fill_hidden_arguments(&mut block, hidden, grid(launch)?, launch.shared_bytes)
        .map_err(|error| DeviceError::Driver(error.to_string()))?;
    Ok(block)
}

/// `descriptor` and `arguments` are their addresses on the device.
pub fn packet(
    launch: &Launch,
    resources: Resources,
    descriptor: u64,
    arguments: u64,
) -> Result<DispatchPacket, DeviceError> {
    let Kernel { stack, shared_bytes, .. } = launch.kernel;
    let allowance = if stack.open_ended { resources.stack_bytes } else { 0 };
    Ok(DispatchPacket {
        private_segment_size: stack.bytes.max(allowance),
        group_segment_size: shared_bytes.saturating_add(launch.shared_bytes),
        ..DispatchPacket::new(grid(launch)?, descriptor, arguments)
    })
}

fn grid(launch: &Launch) -> Result<gpu_hsa::Grid, DeviceError> {
    gpu_hsa::Grid::new(launch.grid.blocks, launch.grid.threads)
        .map_err(|error| DeviceError::Driver(error.to_string()))
}
