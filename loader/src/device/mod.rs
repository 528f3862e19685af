//! One small contract for every kind of GPU, and an adapter for each.
//!
//! A back end allocates, copies, loads, finds a symbol, and runs kernels. It knows
//! nothing of libc, RPC or LLVM's releases.

mod aql;
mod cuda;
mod emulator;
mod grid;
mod hsa;
mod mapping;
pub mod remote;
mod select;

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use emulator::Emulator;
pub use gpu_emulator::{MAX_STACK_BYTES as MAX_AMD_STACK_BYTES, TARGET as EMULATED_ARCHITECTURE};
pub use grid::{Grid, GridError, GridLimits};
pub use mapping::Mapping;
pub use select::{Selector, devices, open, open_any};

use crate::image::{Image, Kernel, Target};

#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    /// The driver or runtime is missing or would not start.
    #[error("{0}")]
    NoDriver(String),
    /// AMD's kernel driver is there, but its runtime is missing or too old.
    #[error("{0}")]
    NoRuntime(String),
    /// The user may not open the driver's files.
    #[error("{0}")]
    Forbidden(String),
    #[error("there is no {0} GPU")]
    NoDevice(&'static str),
    #[error("there is no device {wanted}; this machine has {count}, numbered from 0")]
    NoSuchDevice { wanted: usize, count: usize },
    #[error("the image is built for {image}, which cannot run on {devices}")]
    WrongArchitecture { image: String, devices: String },
    #[error("the device is out of memory: {0}")]
    OutOfMemory(String),
    /// A kernel went wrong. The device may be unusable for the rest of the process.
    #[error("{0}")]
    Fault(String),
    /// A kernel went wrong, and the device knows how and is none the worse.
    #[error("{description}")]
    Diagnosed { description: String, stack_overflow: bool },
    #[error("the keep-warm server ended during the run")]
    Disconnected,
    #[error("{0}")]
    Driver(String),
}

/// What a device's cycle counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Cycles,
    Instructions,
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cycles => "cycles",
            Self::Instructions => "instructions",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceInfo {
    pub name: String,
    pub architecture: String,
    /// Tells this card from others of its model, without being its serial number.
    pub card: String,
    pub driver: String,
    /// SMs, compute units or work-group processors. A grid of this many blocks is all resident at once.
    pub multiprocessors: u32,
    pub limits: GridLimits,
    pub unit: Unit,
    /// The rate of the clock behind `__builtin_readsteadycounter`.
    pub steady_clock_hz: u64,
    pub sampling: SamplingTraits,
}

/// What the sampler has to know of a device.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SamplingTraits {
    /// How many kernels can run side by side.
    pub concurrent_kernels: u32,
    /// Another program's time slice is longer than this, and nothing else stops a wave for as long.
    pub shortest_time_slice: Duration,
    /// The cache that all multiprocessors share.
    pub shared_cache_bytes: u64,
    /// What all the stacks may take before the device runs fewer waves at once, unasked.
    pub resident_stack_bytes: u64,
    /// A block that asks for this much shared memory empties its multiprocessor's L1 cache.
    /// It is 0 where every launch does that.
    pub evicting_shared_bytes: u32,
    /// Calls up to this long are cheap enough to make a thousand times.
    pub short_call_cycles: u64,
}

impl SamplingTraits {
    /// A cycle takes about half a nanosecond on any GPU.
    const SHORT_CALL_ON_HARDWARE: u64 = 1 << 18;

    /// An emulated wave takes longer over an instruction, and stops whenever its host thread does.
    const EMULATED: Self = Self {
        concurrent_kernels: 1,
        shortest_time_slice: Duration::from_secs(1),
        shared_cache_bytes: u64::MAX,
        resident_stack_bytes: u64::MAX,
        evicting_shared_bytes: 0,
        short_call_cycles: 1 << 10,
    };
}

impl DeviceInfo {
    /// A span on the steady clock.
    pub fn ticks(&self, span: Duration) -> u64 {
        (span.as_secs_f64() * self.steady_clock_hz as f64) as u64
    }
}

/// What a program asks of the device, beyond what its image says.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Resources {
    /// For each thread of a kernel whose stack is open-ended.
    pub stack_bytes: u32,
    /// The size of the driver's own device heap, where it has one.
    pub heap_bytes: Option<u64>,
}

pub struct Launch {
    pub kernel: Kernel,
    pub grid: Grid,
    /// Beyond the kernel's own.
    pub shared_bytes: u32,
    /// `kernel.argument_bytes` long. The back end fills in any hidden arguments.
    pub arguments: Vec<u8>,
}

pub type Step = Vec<Launch>;

pub trait Device: Send + Sync {
    fn info(&self) -> &DeviceInfo;
    /// Whether code for this target can run here.
    fn accepts(&self, target: &Target) -> bool;
    /// Turns what the vendor's compiler emits into an image. Only NVIDIA's PTX needs it.
    fn finish_compiling(&self, code: &[u8]) -> Result<Vec<u8>, DeviceError> {
        Ok(code.into())
    }
    fn load(&self, image: &Image, resources: Resources) -> Result<Box<dyn Module>, DeviceError>;
    /// Gives back what the device still holds for images that are no longer loaded.
    fn tidy(&self) -> Result<(), DeviceError> {
        Ok(())
    }
    /// Device memory. No kernel may be running when it is made or dropped.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError>;
    /// Device memory for a running kernel's `malloc`. On AMD, 2 MiB or more is aligned to that.
    fn allocate_for_kernel(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError>;
    /// Zeroed host memory, aligned to 64 bytes, that a running kernel sees coherently.
    fn share(&self, bytes: usize) -> Result<Box<dyn SharedMemory>, DeviceError>;
    /// Lets a running kernel see, coherently, memory that another process has mapped too.
    fn share_mapping(&self, mapping: Mapping) -> Result<Box<dyn Memory>, DeviceError>;
    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), DeviceError>;
    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), DeviceError>;
}

/// A loaded image, unloaded on drop.
pub trait Module: Send + Sync {
    /// The device address of a variable.
    fn symbol(&self, name: &str) -> Result<u64, DeviceError>;
    /// The largest block that this kernel's resources allow.
    fn max_threads(&self, kernel: &Kernel) -> Result<u32, DeviceError>;
    /// How many blocks of this size one multiprocessor holds at once.
    fn active_blocks(&self, kernel: &Kernel, threads: u32) -> Result<u32, DeviceError>;
    /// Runs steps in order, each to its end. A step is one kernel, or up to
    /// [`SamplingTraits::concurrent_kernels`] side by side. Once `cancel` is set nobody waits for
    /// the result, and a back end that can stop a kernel does, and returns `Ok`.
    fn run(&self, steps: &[Step], cancel: &AtomicBool) -> Result<(), DeviceError>;
    /// How long the last kernel ran, by timestamps that the device takes round it, if it does.
    fn last_dispatch_time(&self) -> Option<Duration> {
        None
    }
}

/// A block that the device can address, freed on drop.
pub trait Memory: Send + Sync {
    fn address(&self) -> u64;
}

pub trait SharedMemory: Memory {
    /// The device may change any of these at any time.
    fn words(&self) -> &[AtomicU64];
}
