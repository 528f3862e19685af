//! Stands in for AMD's kernel driver, so that tests can run the real ROCr with no GPU.
//!
//! It is preloaded, and answers what ROCr asks of `/dev/kfd`, of the driver's files in `/sys` and
//! of libdrm. Its queues hand their packets to the emulator, which may touch only the memory that
//! ROCr has mapped for the GPU. docs/amd.md lists the variables that change its machine.

mod driver;
mod events;
mod interpose;
mod ioctl;
mod kernels;
mod machine;
mod memory;
mod queue;
mod topology;

/// An `errno`.
type Errno = std::ffi::c_int;
