use std::ffi::{CString, c_void};
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::Arc;

use crate::sys::{
    CU_LAUNCH_PARAM_BUFFER_POINTER, CU_LAUNCH_PARAM_BUFFER_SIZE, CU_LAUNCH_PARAM_END, Handle, call,
};
use crate::{Context, Error, Stream};

pub struct Module {
    context: Arc<Context>,
    handle: Handle,
}

impl Module {
    /// # Safety
    ///
    /// The driver takes no length, so `cubin` must be an ELF file whose tables,
    /// sections and segments all lie inside it.
    pub unsafe fn load(context: &Arc<Context>, cubin: &[u8]) -> Result<Self, Error> {
        let driver = context.enter()?;
        let mut handle = Handle::NULL;
        // SAFETY: the caller vouches for the image, which the driver copies.
        unsafe { call!(driver, cuModuleLoadData(&mut handle, cubin.as_ptr().cast())) }?;
        Ok(Self { context: context.clone(), handle })
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The device address of a variable.
    pub fn global(&self, name: &str) -> Result<u64, Error> {
        let (driver, name) = (self.context.enter()?, c_name(name)?);
        let (mut address, mut bytes) = (0, 0);
        // SAFETY: the pointers are to locals, and the module is loaded.
        unsafe {
            call!(
                driver,
                cuModuleGetGlobal_v2(&mut address, &mut bytes, self.handle, name.as_ptr())
            )
        }?;
        Ok(address)
    }

    pub fn function(&self, name: &str) -> Result<Function<'_>, Error> {
        let (driver, name) = (self.context.enter()?, c_name(name)?);
        let mut handle = Handle::NULL;
        // SAFETY: the pointers are to locals, and the module is loaded.
        unsafe { call!(driver, cuModuleGetFunction(&mut handle, self.handle, name.as_ptr())) }?;
        Ok(Function { context: &self.context, handle })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let Ok(driver) = self.context.enter() else { return };
        // SAFETY: functions borrow the module, so none is left.
        unsafe { (driver.api.cuModuleUnload)(self.handle) };
    }
}

fn c_name(name: &str) -> Result<CString, Error> {
    CString::new(name).map_err(|_| Error::BadName(name.into()))
}

/// A `CUfunction_attribute`.
#[derive(Clone, Copy)]
pub enum FunctionAttribute {
    MaxThreadsPerBlock = 0,
}

pub struct Function<'module> {
    context: &'module Context,
    handle: Handle,
}

impl Function<'_> {
    pub fn attribute(&self, attribute: FunctionAttribute) -> Result<u32, Error> {
        let driver = self.context.enter()?;
        let mut value = 0;
        // SAFETY: the pointer is to a local, and the module is loaded.
        unsafe { call!(driver, cuFuncGetAttribute(&mut value, attribute as _, self.handle)) }?;
        Ok(value as u32)
    }

    /// How many blocks of this many threads one multiprocessor holds at once.
    pub fn active_blocks(&self, threads: u32) -> Result<u32, Error> {
        let driver = self.context.enter()?;
        let mut blocks = 0;
        // SAFETY: the pointer is to a local, and the module is loaded.
        unsafe {
            call!(
                driver,
                cuOccupancyMaxActiveBlocksPerMultiprocessor(
                    &mut blocks,
                    self.handle,
                    threads as _,
                    0
                )
            )
        }?;
        Ok(blocks as u32)
    }

    /// Queues the kernel. `arguments` is its packed parameters.
    pub fn launch(
        &self,
        stream: Stream,
        [bx, by, bz]: [u32; 3],
        [tx, ty, tz]: [u32; 3],
        shared_bytes: u32,
        arguments: &[u8],
    ) -> Result<(), Error> {
        let driver = self.context.enter()?;
        let mut size = arguments.len();
        let mut extra: [*mut c_void; 5] = [
            without_provenance_mut(CU_LAUNCH_PARAM_BUFFER_POINTER),
            arguments.as_ptr().cast_mut().cast(),
            without_provenance_mut(CU_LAUNCH_PARAM_BUFFER_SIZE),
            (&raw mut size).cast(),
            without_provenance_mut(CU_LAUNCH_PARAM_END),
        ];
        let extra = if arguments.is_empty() { null_mut() } else { extra.as_mut_ptr() };
        let (kernel, stream) = (self.handle, stream.0);
        // SAFETY: the driver only reads `extra` and what it points to, during the call.
        unsafe {
            call!(
                driver,
                cuLaunchKernel(
                    kernel,
                    bx,
                    by,
                    bz,
                    tx,
                    ty,
                    tz,
                    shared_bytes,
                    stream,
                    null_mut(),
                    extra
                )
            )
        }
    }
}
