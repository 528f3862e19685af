use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use hsa_sys::*;

use crate::runtime::{call, fetch, query};
use crate::{Agent, Error, Runtime};

/// The runtime keeps pointers into the bytes, and hands them to debuggers.
struct Reader {
    runtime: &'static Runtime,
    handle: hsa_code_object_reader_t,
    _bytes: Vec<u8>,
}

impl Drop for Reader {
    fn drop(&mut self) {
        // SAFETY: the handle is destroyed once, after the executable that was read from it.
        unsafe { (self.runtime.api.hsa_code_object_reader_destroy)(self.handle) };
    }
}

/// A code object on a GPU, unloaded when dropped.
pub struct Executable {
    agent: Arc<Agent>,
    handle: hsa_executable_t,
    reader: Reader,
}

impl Executable {
    /// # Safety
    ///
    /// The tables, sections and segments of the ELF file must lie inside `bytes`. The runtime
    /// does not check.
    pub unsafe fn load(agent: &Arc<Agent>, bytes: Vec<u8>) -> Result<Self, Error> {
        let (runtime, profile) = (agent.runtime, agent.get(HSA_AGENT_INFO_PROFILE)?);
        runtime.check_alive()?;
        let (start, rounding) = (bytes.as_ptr().cast(), HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT);
        // SAFETY: the reader owns the bytes, and the executable the reader. Options may be null.
        unsafe {
            let handle =
                fetch!(runtime, hsa_code_object_reader_create_from_memory(start, bytes.len()))?;
            let reader = Reader { runtime, handle, _bytes: bytes };
            let handle = fetch!(runtime, hsa_executable_create_alt(profile, rounding, null()))?;
            let executable = Self { agent: agent.clone(), handle, reader };
            let (gpu, reader) = (agent.handle, executable.reader.handle);
            call!(
                runtime,
                hsa_executable_load_agent_code_object(handle, gpu, reader, null(), null_mut())
            )?;
            call!(runtime, hsa_executable_freeze(handle, null()))?;
            Ok(executable)
        }
    }

    /// A variable's address on the device.
    pub fn variable(&self, name: &str) -> Result<u64, Error> {
        self.address(name, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS)
    }

    /// What a packet calls the kernel whose descriptor has this name, which ends in `.kd`.
    pub fn kernel_object(&self, descriptor: &str) -> Result<u64, Error> {
        self.address(descriptor, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT)
    }

    fn address(&self, name: &str, attribute: Attribute<u64>) -> Result<u64, Error> {
        let (runtime, gpu) = (self.agent.runtime, &self.agent.handle);
        let symbol = CString::new(name).ok().and_then(|name| {
            // SAFETY: the executable is live, and the name ends in a NUL.
            unsafe {
                fetch!(runtime, hsa_executable_get_symbol_by_name(self.handle, name.as_ptr(), gpu))
            }
            .ok()
        });
        let symbol = symbol.ok_or_else(|| Error::NoSymbol(name.into()))?;
        query!(runtime, hsa_executable_symbol_get_info(symbol), attribute)
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        let runtime = self.agent.runtime;
        if runtime.check_alive().is_ok() {
            // SAFETY: the handle is destroyed once.
            unsafe { (runtime.api.hsa_executable_destroy)(self.handle) };
        }
    }
}
