//! Running kernels, one at a time, through an AQL queue.

use std::ffi::c_void;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Release;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hsa_sys::*;

use crate::runtime::{LOOK_PERIOD, call, fetch};
use crate::signal::Signal;
use crate::{Agent, DispatchPacket, Error, Fault, HostMemory};

pub struct Queue {
    agent: Arc<Agent>,
    raw: *mut hsa_queue_t,
    /// Why the queue stopped. The runtime holds a pointer to it.
    failure: Arc<OnceLock<hsa_status_t>>,
    completion: Signal,
    /// Of the kernel that is running, or ran last.
    arguments: HostMemory,
    timestamp_hz: u64,
    /// Whether a packet has been submitted and has not completed.
    busy: bool,
}

// SAFETY: a queue may be used from any thread, and `run` takes it whole.
unsafe impl Send for Queue {}

/// A kernel that ran to its end.
pub struct Completed {
    /// Ready for the next.
    pub queue: Queue,
    /// Between the dispatch's own timestamps, unless the runtime has no valid ones.
    pub elapsed: Option<Duration>,
}

impl Queue {
    pub fn new(agent: &Arc<Agent>) -> Result<Self, Error> {
        let runtime = agent.runtime;
        let (size, timestamp_hz) =
            (agent.get(HSA_AGENT_INFO_QUEUE_MIN_SIZE)?, runtime.timestamp_hz()?);
        let (completion, arguments) = (Signal::new(runtime)?, HostMemory::new(agent, 4096)?);
        let failure = Arc::<OnceLock<_>>::default();
        let (gpu, kind, data) = (agent.handle, HSA_QUEUE_TYPE_SINGLE, Arc::as_ptr(&failure));
        let unknown = u32::MAX;
        // SAFETY: `failure` lives for as long as the runtime may call `on_error`.
        let raw = unsafe {
            fetch!(
                runtime,
                hsa_queue_create(gpu, size, kind, on_error, data as _, unknown, unknown)
            )
        }?;
        let agent = agent.clone();
        let queue = Self { agent, raw, failure, completion, arguments, timestamp_hz, busy: false };
        // SAFETY: the queue is live.
        unsafe { call!(runtime, hsa_amd_profiling_set_profiler_enabled(raw, 1)) }?;
        Ok(queue)
    }

    /// Runs a kernel, filling in the packet's arguments and signal. `None` if it was `cancelled`
    /// first. Then, as after an error, the queue is gone and the kernel with it.
    pub fn run(
        mut self,
        packet: DispatchPacket,
        arguments: &[u8],
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Option<Completed>, Error> {
        if arguments.len() > self.arguments.bytes().len() {
            self.arguments = HostMemory::new(&self.agent, arguments.len())?;
        }
        self.arguments.bytes()[..arguments.len()].copy_from_slice(arguments);
        let packet = DispatchPacket {
            kernarg_address: self.arguments.address(),
            completion_signal: self.completion.handle.handle,
            ..packet
        };
        self.completion.raise();
        self.submit(&packet)?;
        // Nothing completes the signal of a kernel that faults or is cancelled.
        let look_ticks = (LOOK_PERIOD.as_secs_f64() * self.timestamp_hz as f64) as u64;
        while !self.completion.wait(look_ticks) {
            self.check_running(&packet)?;
            if cancelled() {
                return Ok(None);
            }
        }
        self.check_running(&packet)?;
        self.busy = false;
        Ok(Some(Completed { elapsed: self.elapsed(), queue: self }))
    }

    fn submit(&mut self, packet: &DispatchPacket) -> Result<(), Error> {
        let api = &self.agent.runtime.api;
        let [header, body @ ..]: [u32; 16] = bytemuck::cast(*packet);
        self.busy = true;
        // SAFETY: the queue is live, and these of its fields never change. The slot lies in its
        // ring, and is ours from when the read index frees it until its header is stored.
        unsafe {
            let hsa_queue_t { base_address, doorbell_signal, size, .. } = *self.raw;
            let index = (api.hsa_queue_add_write_index_relaxed)(self.raw, 1);
            while index - (api.hsa_queue_load_read_index_scacquire)(self.raw) >= size.into() {
                self.check_running(packet)?;
                std::thread::yield_now();
            }
            let slot =
                base_address.cast::<DispatchPacket>().add((index % u64::from(size)) as usize);
            slot.cast::<u32>().add(1).cast::<[u32; 15]>().write(body);
            AtomicU32::from_ptr(slot.cast()).store(header, Release);
            (api.hsa_signal_store_screlease)(doorbell_signal, index as i64);
        }
        Ok(())
    }

    fn check_running(&self, packet: &DispatchPacket) -> Result<(), Error> {
        let runtime = self.agent.runtime;
        runtime.check_alive()?;
        match self.failure.get() {
            None => Ok(()),
            Some(&HSA_STATUS_ERROR_OUT_OF_RESOURCES) => {
                Err(Error::NoStack(packet.private_segment_size))
            }
            Some(&status) => Err(Fault::of_queue(status, &runtime.describe(status)).into()),
        }
    }

    fn elapsed(&self) -> Option<Duration> {
        let (runtime, gpu, signal) =
            (self.agent.runtime, self.agent.handle, self.completion.handle);
        // SAFETY: the signal's dispatch has completed, and it has not been used since.
        let time =
            unsafe { fetch!(runtime, hsa_amd_profiling_get_dispatch_time(gpu, signal)) }.ok()?;
        let ticks = time.end.checked_sub(time.start).filter(|_| time.start != 0)?;
        Duration::try_from_secs_f64(ticks as f64 / self.timestamp_hz as f64).ok()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let runtime = self.agent.runtime;
        // After a fatal fault the driver has stopped the queue. It may refuse to hear more of it,
        // and a runtime built with assertions then aborts.
        let alive = runtime.check_alive().is_ok();
        if self.busy && alive {
            // SAFETY: the queue is live. This takes its kernel off the GPU.
            unsafe { (runtime.api.hsa_queue_inactivate)(self.raw) };
        }
        if self.failure.get().is_some() || !alive {
            // Destroying a queue waits for its error handler, which after a memory fault is gone.
            std::mem::forget(self.failure.clone());
        } else {
            // SAFETY: the queue is destroyed once, before what its packets point to.
            unsafe { (runtime.api.hsa_queue_destroy)(self.raw) };
        }
    }
}

/// Without a callback, the runtime aborts the process.
unsafe extern "C" fn on_error(status: hsa_status_t, _: *mut hsa_queue_t, failure: *mut c_void) {
    // SAFETY: the pointer is the one that `Queue::new` gave.
    unsafe { &*failure.cast::<OnceLock<hsa_status_t>>() }.get_or_init(|| status);
}
