use hsa_sys::{HSA_SIGNAL_CONDITION_LT, HSA_WAIT_STATE_BLOCKED, hsa_signal_t};

use crate::runtime::fetch;
use crate::{Error, Runtime};

/// A signal that the GPU lowers from 1 to 0 when a packet completes.
pub struct Signal {
    runtime: &'static Runtime,
    pub handle: hsa_signal_t,
}

impl Signal {
    pub fn new(runtime: &'static Runtime) -> Result<Self, Error> {
        // SAFETY: with no list of consumers, any agent may wait on it.
        let handle = unsafe { fetch!(runtime, hsa_signal_create(0, 0, std::ptr::null())) }?;
        Ok(Self { runtime, handle })
    }

    pub fn raise(&self) {
        // SAFETY: the signal is live.
        unsafe { (self.runtime.api.hsa_signal_store_screlease)(self.handle, 1) }
    }

    /// Sleeps for about `ticks` of the system's clock, or any less, and says whether it has fallen.
    pub fn wait(&self, ticks: u64) -> bool {
        let wait = self.runtime.api.hsa_signal_wait_scacquire;
        // SAFETY: the signal is live.
        unsafe { wait(self.handle, HSA_SIGNAL_CONDITION_LT, 1, ticks, HSA_WAIT_STATE_BLOCKED) < 1 }
    }
}

impl Drop for Signal {
    fn drop(&mut self) {
        // SAFETY: the handle is destroyed once, after the queue that used it has stopped.
        unsafe { (self.runtime.api.hsa_signal_destroy)(self.handle) };
    }
}
