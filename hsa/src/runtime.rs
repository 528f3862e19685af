//! Starting the runtime, and calling it.

use std::ffi::{CStr, c_void};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{env, thread};

use hsa_sys::*;

use crate::{Agent, Error, Fault, kernel_driver};

/// Calls an entry point and names it in the error.
macro_rules! call {
    ($runtime:expr, $name:ident($($argument:expr),*)) => {
        $runtime.check(stringify!($name), ($runtime.api.$name)($($argument),*))
    };
}

/// Calls an entry point whose last parameter points to its result.
macro_rules! fetch {
    ($runtime:expr, $name:ident($($argument:expr),*)) => {{
        let mut result = bytemuck::Zeroable::zeroed();
        $crate::runtime::call!($runtime, $name($($argument,)* &raw mut result)).map(|()| result)
    }};
}

/// Asks for an [`Attribute`], with room for exactly its type.
macro_rules! query {
    ($runtime:expr, $name:ident($($object:expr)?), $attribute:expr) => {
        $crate::runtime::with_room($attribute, |id, room| {
            // SAFETY: the handle is live, and the room has the attribute's type.
            unsafe { $crate::runtime::call!($runtime, $name($($object,)? id, room)) }
        })
    };
}

/// Collects what an entry point iterates over.
macro_rules! list {
    ($runtime:expr, $name:ident($($object:expr)?)) => {
        $crate::runtime::collect(|visitor, items| {
            // SAFETY: the handle is live, and the visitor is only called before this returns.
            unsafe { $crate::runtime::call!($runtime, $name($($object,)? visitor, items)) }
        })
    };
}
pub(crate) use {call, fetch, list, query};

pub(crate) fn with_room<T: bytemuck::Zeroable>(
    attribute: Attribute<T>,
    ask: impl FnOnce(u32, *mut c_void) -> Result<(), Error>,
) -> Result<T, Error> {
    let mut value = T::zeroed();
    ask(attribute.0, (&raw mut value).cast()).map(|()| value)
}

pub(crate) fn collect<T>(
    iterate: impl FnOnce(Visitor<T>, *mut c_void) -> Result<(), Error>,
) -> Result<Vec<T>, Error> {
    unsafe extern "C" fn push<T>(item: T, items: *mut c_void) -> hsa_status_t {
        // SAFETY: `items` is the vector below.
        unsafe { &mut *items.cast::<Vec<T>>() }.push(item);
        HSA_STATUS_SUCCESS
    }
    let mut items = Vec::new();
    iterate(push::<T>, (&raw mut items).cast()).map(|()| items)
}

/// A fault wakes nobody who waits for the GPU, so they wake this often to look for one.
pub(crate) const LOOK_PERIOD: Duration = Duration::from_millis(5);

/// A process has one, which is never shut down: after a fault, doing so can wait for ever.
pub struct Runtime {
    pub(crate) api: Api,
}

/// A fault that stops all of the process's queues, the runtime's own among them.
static FATAL_FAULT: OnceLock<Fault> = OnceLock::new();

impl Runtime {
    pub fn get() -> Result<&'static Self, Error> {
        static RUNTIME: OnceLock<Result<Runtime, Error>> = OnceLock::new();
        RUNTIME.get_or_init(Self::start).as_ref().map_err(Error::clone)
    }

    fn start() -> Result<Self, Error> {
        let rocm_path = env::var_os("ROCM_PATH").filter(|path| !path.is_empty());
        // Without the kernel driver, installing the library would not help.
        let explain = |error| kernel_driver::obstacle().unwrap_or(error);
        let api = Api::open(rocm_path.as_ref().map(Path::new));
        let runtime = Self { api: api.map_err(|error| explain(error.into()))? };
        // SAFETY: no pointers.
        let started = unsafe { call!(runtime, hsa_init()) };
        started.map_err(|error| explain(Error::Start(error.into())))?;
        let no_data = std::ptr::null_mut();
        // SAFETY: the handler uses no data.
        unsafe { call!(runtime, hsa_amd_register_system_event_handler(on_event, no_data)) }?;
        Ok(runtime)
    }

    /// The version of AMD's extensions to HSA, which is all that the runtime says of its own.
    pub fn version(&self) -> Result<(u16, u16), Error> {
        let part = |attribute| query!(self, hsa_system_get_info(), attribute);
        Ok((
            part(HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR)?,
            part(HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR)?,
        ))
    }

    /// The rate of timeouts and dispatch timestamps. It is not that of a GPU's steady clock.
    pub(crate) fn timestamp_hz(&self) -> Result<u64, Error> {
        query!(self, hsa_system_get_info(), HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY)
    }

    /// Those that `ROCR_VISIBLE_DEVICES` leaves, in its order.
    pub fn gpus(&'static self) -> Result<Vec<Arc<Agent>>, Error> {
        let (mut cpus, mut gpus) = (Vec::new(), Vec::new());
        for agent in list!(self, hsa_iterate_agents())? {
            match query!(self, hsa_agent_get_info(agent), HSA_AGENT_INFO_DEVICE)? {
                HSA_DEVICE_TYPE_CPU => cpus.push(agent),
                HSA_DEVICE_TYPE_GPU => gpus.push(agent),
                _ => {}
            }
        }
        if gpus.is_empty() && env::var_os("ROCR_VISIBLE_DEVICES").is_none() {
            if let Some(unknown) = kernel_driver::gpus().into_iter().find(|gpu| gpu.is_reachable())
            {
                return Err(Error::UnknownGpu(unknown.processor));
            }
            kernel_driver::obstacle().map_or(Ok(()), Err)?;
        }
        gpus.into_iter().map(|gpu| Agent::new(self, gpu, &cpus).map(Arc::new)).collect()
    }

    /// After a fatal fault, whatever needs the GPU would wait for ever.
    pub(crate) fn check_alive(&self) -> Result<(), Fault> {
        FATAL_FAULT.get().cloned().map_or(Ok(()), Err)
    }

    /// Makes calls in which the runtime waits for the GPU with no time limit. They get a thread of
    /// their own, which a fatal fault leaves behind with all that it holds.
    pub(crate) fn blocking<T: Send + 'static>(
        &self,
        calls: impl FnOnce() -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        self.check_alive()?;
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(calls()));
        loop {
            match receiver.recv_timeout(LOOK_PERIOD) {
                Err(RecvTimeoutError::Timeout) => self.check_alive()?,
                answer => return answer.expect("the calls do not panic"),
            }
        }
    }

    pub(crate) fn check(&self, call: &'static str, status: hsa_status_t) -> Result<(), Error> {
        match status {
            HSA_STATUS_SUCCESS => Ok(()),
            _ => Err(Error::Call { call, status, description: self.describe(status) }),
        }
    }

    pub(crate) fn describe(&self, status: hsa_status_t) -> String {
        let mut text = std::ptr::null();
        // SAFETY: the runtime stores a static C string, or nothing for an unknown status.
        let text = unsafe {
            (self.api.hsa_status_string)(status, &mut text);
            if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
        };
        // The status's name comes first, then a paragraph.
        let text = text.to_string_lossy();
        text.split_once(':').map_or(&*text, |(name, _)| name).into()
    }
}

/// Unless this returns success, the runtime aborts the process.
unsafe extern "C" fn on_event(event: *const hsa_amd_event_t, _: *mut c_void) -> hsa_status_t {
    // SAFETY: the runtime passes a live event, whose type says which member it has filled in.
    let fault = unsafe {
        match (*event).event_type {
            HSA_AMD_GPU_MEMORY_FAULT_EVENT => {
                let fault = (*event).memory_fault;
                Fault::Memory { page: fault.virtual_address, reason_mask: fault.fault_reason_mask }
            }
            HSA_AMD_GPU_HW_EXCEPTION_EVENT => Fault::Reset,
            _ => return HSA_STATUS_SUCCESS,
        }
    };
    FATAL_FAULT.get_or_init(|| fault);
    HSA_STATUS_SUCCESS
}
