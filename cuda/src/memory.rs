use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::sys::{CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTREGISTER_DEVICEMAP, Handle, call};
use crate::{Context, Error};

pub struct DeviceMemory {
    context: Arc<Context>,
    address: u64,
    stream: Option<Handle>,
}

impl DeviceMemory {
    /// Allocating or dropping this may wait for the running kernel.
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self, Error> {
        let driver = context.enter()?;
        let mut address = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(driver, cuMemAlloc_v2(&mut address, bytes)) }?;
        Ok(Self { context: context.clone(), address, stream: None })
    }

    /// Memory for the running kernel, which neither allocating nor dropping waits for.
    pub fn beside_kernel(context: &Arc<Context>, bytes: usize) -> Result<Self, Error> {
        let stream = context.side_stream()?;
        let driver = context.enter()?;
        let mut address = 0;
        // SAFETY: the pointer is to a local, and the context owns the stream.
        unsafe { call!(driver, cuMemAllocAsync(&mut address, bytes, stream)) }?;
        let memory = Self { context: context.clone(), address, stream: Some(stream) };
        // SAFETY: as above. Other streams may use the memory only after this.
        unsafe { call!(driver, cuStreamSynchronize(stream)) }?;
        Ok(memory)
    }

    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        let Ok(driver) = self.context.enter() else { return };
        // SAFETY: the block is freed once, in the way that it was allocated.
        unsafe {
            match self.stream {
                Some(stream) => (driver.api.cuMemFreeAsync)(self.address, stream),
                None => (driver.api.cuMemFree_v2)(self.address),
            };
        }
    }
}

/// Zeroed, page-locked host memory that a running kernel sees.
pub struct HostMemory {
    context: Arc<Context>,
    start: *mut c_void,
    words: usize,
    address: u64,
}

// SAFETY: the memory is reached only through atomics.
unsafe impl Send for HostMemory {}
// SAFETY: as above.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self, Error> {
        let driver = context.enter()?;
        let words = bytes.div_ceil(8).max(1);
        let mut start = std::ptr::null_mut();
        let bytes = words.saturating_mul(8);
        // SAFETY: the pointer is to a local.
        unsafe { call!(driver, cuMemHostAlloc(&mut start, bytes, CU_MEMHOSTALLOC_DEVICEMAP)) }?;
        let mut memory = Self { context: context.clone(), start, words, address: 0 };
        // SAFETY: `start` is the new block of `bytes` bytes, which nothing else knows of.
        unsafe {
            start.write_bytes(0, bytes);
            call!(driver, cuMemHostGetDevicePointer_v2(&mut memory.address, start, 0))?;
        }
        Ok(memory)
    }

    /// Where kernels find it.
    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: the block is aligned for any type, initialised, and lives as long as `self`.
        unsafe { std::slice::from_raw_parts(self.start.cast(), self.words) }
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        let Ok(driver) = self.context.enter() else { return };
        // SAFETY: the block came from cuMemHostAlloc, and no borrow of it is left.
        unsafe { (driver.api.cuMemFreeHost)(self.start) };
    }
}

/// Someone else's host memory, page-locked so that a running kernel sees it.
pub struct RegisteredMemory {
    context: Arc<Context>,
    owner: Box<dyn AsRef<[AtomicU64]> + Send + Sync>,
    address: u64,
}

impl RegisteredMemory {
    pub fn new(
        context: &Arc<Context>,
        owner: Box<dyn AsRef<[AtomicU64]> + Send + Sync>,
    ) -> Result<Self, Error> {
        let driver = context.enter()?;
        let words = (*owner).as_ref();
        let start = words.as_ptr().cast_mut().cast();
        // SAFETY: atomics may change at any time, and their owner outlives the registration.
        unsafe {
            call!(
                driver,
                cuMemHostRegister_v2(start, size_of_val(words), CU_MEMHOSTREGISTER_DEVICEMAP)
            )
        }?;
        let mut memory = Self { context: context.clone(), owner, address: 0 };
        // SAFETY: the pointers are to a field and to the memory just registered.
        unsafe { call!(driver, cuMemHostGetDevicePointer_v2(&mut memory.address, start, 0)) }?;
        Ok(memory)
    }

    /// Where kernels find it.
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for RegisteredMemory {
    fn drop(&mut self) {
        let Ok(driver) = self.context.enter() else { return };
        // SAFETY: this is the address that was registered, and its owner is still alive.
        unsafe {
            (driver.api.cuMemHostUnregister)((*self.owner).as_ref().as_ptr().cast_mut().cast())
        };
    }
}
