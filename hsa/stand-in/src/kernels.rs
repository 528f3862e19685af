//! Running the kernel of a dispatch packet, and what hardware would report if it went wrong.

use std::sync::atomic::AtomicBool;

use bytemuck::Pod;
use gpu_emulator::{BadAccess, Cause, Error, Gpu, TARGET};
use gpu_hsa::{DispatchPacket, KernelDescriptor};

use crate::driver::Driver;
use crate::machine::MACHINE;

/// Why a queue goes no further.
#[derive(Clone, Copy)]
pub enum Stop {
    /// The runtime asked it to.
    Asked,
    Reset,
    Memory(BadAccess),
    Trap,
    IllegalInstruction,
    OutsideAperture,
    BadPacket,
}

impl From<BadAccess> for Stop {
    fn from(access: BadAccess) -> Self {
        Self::Memory(access)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        let complain = |stop| {
            eprintln!("stand-in: {error}");
            stop
        };
        match &error {
            Error::Cancelled => Self::Asked,
            Error::Packet(_) | Error::Host(_) => complain(Self::BadPacket),
            Error::Fault(fault) => match fault.cause {
                Cause::Memory(access) => access.into(),
                Cause::Trap(_) => Self::Trap,
                Cause::StackOverflow { .. }
                | Cause::OutsideLds { .. }
                | Cause::MisalignedAtomic(_) => Self::OutsideAperture,
                _ => complain(Self::IllegalInstruction),
            },
        }
    }
}

/// Reads as the GPU, which faults on what has not been mapped for it.
pub fn load<T: Pod>(gpu: &Gpu, address: u64) -> Result<T, BadAccess> {
    let mut value = T::zeroed();
    gpu.memory().read(address, bytemuck::bytes_of_mut(&mut value)).map(|()| value)
}

pub fn run(
    driver: &Driver,
    gpu_id: u32,
    packet: &DispatchPacket,
    stop: &AtomicBool,
) -> Result<(), Stop> {
    let gpu = &driver.gpu;
    // Hardware trusts these, and the emulator has no use for them.
    let mut unused_sizes = packet.grid_size.iter().skip(packet.setup.into());
    if !(1..=3).contains(&packet.setup)
        || unused_sizes.any(|&size| size != 1)
        || !packet.kernarg_address.is_multiple_of(16)
    {
        return Err(Stop::BadPacket);
    }
    let descriptor: KernelDescriptor = load(gpu, packet.kernel_object)?;
    // The runtime keeps its own kernels in host memory.
    if driver.memory.is_on_device(packet.kernel_object) {
        let mut arguments = vec![0; descriptor.kernarg_size as usize];
        gpu.memory().read(packet.kernarg_address, &mut arguments)?;
        let [packet, descriptor, arguments] =
            [packet.as_bytes(), bytemuck::bytes_of(&descriptor), &arguments].map(hex);
        MACHINE.log(format_args!("dispatch {gpu_id} {packet} {descriptor} {arguments}"));
    } else if MACHINE.processor(gpu_id) != TARGET {
        copy(gpu, packet)?;
    }
    // For any other processor, the log is all that comes of a program's kernel.
    if MACHINE.processor(gpu_id) == TARGET { Ok(gpu.run(packet, stop)?) } else { Ok(()) }
}

/// Does the work of the runtime's copying kernels, for a processor that is not emulated.
fn copy(gpu: &Gpu, packet: &DispatchPacket) -> Result<(), BadAccess> {
    // A source and a destination for the start of each phase and for the end. There are two
    // phases, or four if words can be copied whole.
    let bounds: [[u64; 2]; 5] = load(gpu, packet.kernarg_address)?;
    let [from, to] = bounds[0];
    let [end, _] = bounds[if from % 4 == to % 4 { 4 } else { 2 }];
    let mut bytes = vec![0; (end - from) as usize];
    gpu.memory().read(from, &mut bytes)?;
    MACHINE.log(format_args!("copy {}", hex(&bytes[..bytes.len().min(64)])));
    gpu.memory().write(to, &bytes)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
