use std::ptr::null_mut;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::sys::{
    CU_CTX_SCHED_BLOCKING_SYNC, CU_JIT_INPUT_PTX, CU_LIMIT_MALLOC_HEAP_SIZE, CU_LIMIT_STACK_SIZE,
    CU_STREAM_DEFAULT, CU_STREAM_NON_BLOCKING, Handle, call,
};
use crate::{Device, Driver, Error};

/// A queue of kernels. It belongs to its context, and is used only with that.
#[derive(Clone, Copy)]
pub struct Stream<'context>(pub(crate) Handle, &'context Context);

impl Stream<'_> {
    /// Waits for all that has been launched on it.
    pub fn wait(self) -> Result<(), Error> {
        let driver = self.1.enter()?;
        // SAFETY: the stream lasts as long as the context.
        unsafe { call!(driver, cuStreamSynchronize(self.0)) }
    }
}

/// A device's primary context. Copies and kernels share its default stream, and so
/// happen in order.
pub struct Context {
    device: Device,
    handle: Handle,
    side_stream: OnceLock<Handle>,
    parallel_streams: Mutex<Vec<Handle>>,
    first_stack_size: usize,
    /// As it was asked for, which the driver may round.
    heap_size: OnceLock<usize>,
}

impl Context {
    /// Threads that wait on this context sleep rather than spin.
    pub fn new(device: &Device) -> Result<Arc<Self>, Error> {
        let driver = &device.driver;
        let mut handle = Handle::NULL;
        // SAFETY: the only pointer is to a local.
        unsafe {
            call!(driver, cuDevicePrimaryCtxSetFlags_v2(device.id, CU_CTX_SCHED_BLOCKING_SYNC))?;
            call!(driver, cuDevicePrimaryCtxRetain(&mut handle, device.id))?;
        }
        let mut context = Self {
            device: device.clone(),
            handle,
            side_stream: OnceLock::new(),
            parallel_streams: Mutex::default(),
            first_stack_size: 0,
            heap_size: OnceLock::new(),
        };
        context.first_stack_size = context.stack_size()?;
        Ok(Arc::new(context))
    }

    /// Makes this the calling thread's context.
    pub(crate) fn enter(&self) -> Result<&Driver, Error> {
        let driver = &self.device.driver;
        // SAFETY: the context is retained until `self` drops.
        unsafe { call!(driver, cuCtxSetCurrent(self.handle)) }?;
        Ok(driver)
    }

    pub fn default_stream(&self) -> Stream<'_> {
        Stream(Handle::NULL, self)
    }

    /// These run beside each other. Each waits for earlier work on the default stream, and later
    /// work there waits for them.
    pub fn parallel_stream(&self, number: usize) -> Result<Stream<'_>, Error> {
        let mut streams = self.parallel_streams.lock().unwrap_or_else(PoisonError::into_inner);
        while streams.len() <= number {
            let (driver, mut stream) = (self.enter()?, Handle::NULL);
            // SAFETY: the pointer is to a local.
            unsafe { call!(driver, cuStreamCreate(&mut stream, CU_STREAM_DEFAULT)) }?;
            streams.push(stream);
        }
        Ok(Stream(streams[number], self))
    }

    /// A stream that does not wait for the running kernel.
    pub(crate) fn side_stream(&self) -> Result<Handle, Error> {
        if let Some(&stream) = self.side_stream.get() {
            return Ok(stream);
        }
        let driver = self.enter()?;
        let mut stream = Handle::NULL;
        // SAFETY: the pointer is to a local.
        unsafe { call!(driver, cuStreamCreate(&mut stream, CU_STREAM_NON_BLOCKING)) }?;
        if self.side_stream.set(stream).is_err() {
            // SAFETY: another thread made the stream first, so nothing has used this one.
            unsafe { call!(driver, cuStreamDestroy_v2(stream)) }?;
        }
        self.side_stream()
    }

    fn stack_size(&self) -> Result<usize, Error> {
        let driver = self.enter()?;
        let mut bytes = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(driver, cuCtxGetLimit(&mut bytes, CU_LIMIT_STACK_SIZE)) }?;
        Ok(bytes)
    }

    /// For each thread. A change allocates the stacks of the whole GPU again.
    pub fn set_stack_size(&self, bytes: usize) -> Result<(), Error> {
        let bytes = bytes.next_multiple_of(16);
        if self.stack_size()? == bytes {
            return Ok(());
        }
        let driver = self.enter()?;
        // SAFETY: no pointers.
        unsafe { call!(driver, cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes)) }
    }

    /// The driver refuses this once a kernel has used the heap, so it is not asked twice for the same.
    pub fn set_heap_size(&self, bytes: usize) -> Result<(), Error> {
        if self.heap_size.get() != Some(&bytes) {
            let driver = self.enter()?;
            // SAFETY: no pointers.
            unsafe { call!(driver, cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, bytes)) }?;
            self.heap_size.get_or_init(|| bytes);
        }
        Ok(())
    }

    /// Gives back the memory that a new context would not hold.
    pub fn tidy(&self) -> Result<(), Error> {
        if let Some(&stream) = self.side_stream.get() {
            let driver = self.enter()?;
            // SAFETY: the stream is this context's. Waiting for it makes its pool let go of what was freed.
            unsafe { call!(driver, cuStreamSynchronize(stream)) }?;
        }
        self.set_stack_size(self.first_stack_size)
    }

    /// Compiles PTX into a cubin for this device.
    pub fn compile(&self, ptx: &[u8]) -> Result<Vec<u8>, Error> {
        let driver = self.enter()?;
        let mut text = [ptx, b"\0"].concat();
        let (mut link, mut cubin, mut bytes) = (Handle::NULL, null_mut(), 0);
        let (input, name) = (text.as_mut_ptr().cast(), c"ptx".as_ptr());
        // SAFETY: the pointers are to locals, the text ends in NUL, and the cubin is copied
        // before the link that owns it is destroyed.
        unsafe {
            call!(driver, cuLinkCreate_v2(0, null_mut(), null_mut(), &mut link))?;
            let result = call!(
                driver,
                cuLinkAddData_v2(
                    link,
                    CU_JIT_INPUT_PTX,
                    input,
                    text.len(),
                    name,
                    0,
                    null_mut(),
                    null_mut()
                )
            )
            .and_then(|()| call!(driver, cuLinkComplete(link, &mut cubin, &mut bytes)))
            .map(|()| std::slice::from_raw_parts(cubin.cast(), bytes).to_vec());
            (driver.api.cuLinkDestroy)(link);
            result
        }
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        let driver = self.enter()?;
        // SAFETY: the driver checks the destination, and is done with the source on return.
        unsafe { call!(driver, cuMemcpyHtoD_v2(address, bytes.as_ptr().cast(), bytes.len())) }
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        let driver = self.enter()?;
        // SAFETY: the driver checks the source, and has filled the slice on return.
        unsafe { call!(driver, cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), address, bytes.len())) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let Ok(driver) = self.enter() else { return };
        let parallel = self.parallel_streams.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: everything made in the context holds it, so all of that is gone.
        unsafe {
            for &stream in parallel.iter().chain(self.side_stream.get()) {
                (driver.api.cuStreamDestroy_v2)(stream);
            }
            (driver.api.cuDevicePrimaryCtxRelease_v2)(self.device.id);
        }
    }
}
