//! Running kernels, and the host's work while they run.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::{Halt, Options};
use crate::device::{DeviceError, Module, Step};
use crate::image::Kernel;
use crate::rpc::Server;

/// Output is written once calls pause for this long, and at least every `FLUSH_PERIOD`.
const FLUSH_PAUSE: Duration = Duration::from_micros(200);
const FLUSH_PERIOD: Duration = Duration::from_millis(20);
/// Longer than a round trip, so that giving up the core never slows a chain of calls.
const YIELD_PAUSE: Duration = Duration::from_micros(50);
const LONGEST_SLEEP: Duration = Duration::from_millis(1);
/// How long a kernel gets to wind down once its result no longer matters.
const GRACE: Duration = Duration::from_millis(50);

pub struct Flight {
    /// The one that runs the program's code, and so is named if something goes wrong.
    pub kernel: Kernel,
    ending: Receiver<Result<(), DeviceError>>,
    cancel: Arc<AtomicBool>,
}

impl Flight {
    /// The launches have a thread to themselves, so calls are served even where launching blocks.
    pub fn start(module: &Arc<dyn Module>, kernel: Kernel, steps: Vec<Step>) -> Self {
        let cancel = Arc::<AtomicBool>::default();
        let (sender, ending) = mpsc::channel();
        let (module, cancelled) = (Arc::clone(module), Arc::clone(&cancel));
        thread::spawn(move || {
            let result = module.run(&steps, &cancelled);
            drop(module);
            sender.send(result)
        });
        Self { kernel, ending, cancel }
    }

    /// True once `done`; false once the kernel has ended.
    pub fn serve(
        &self,
        server: &mut Server,
        options: &Options,
        started: Instant,
        spin: Duration,
        mut done: impl FnMut() -> bool,
    ) -> Result<bool, Halt> {
        let (mut last_step, mut last_flush) = (Instant::now(), Instant::now());
        loop {
            let moved = server.sweep();
            if let Some(stop) = server.take_stop() {
                return Err(stop.into());
            }
            if options.interrupt.load(Relaxed) {
                return Err(Halt::Interrupted);
            }
            let now = Instant::now();
            if let Some(limit) = options.timeout.filter(|&limit| now - started >= limit) {
                return Err(Halt::TimedOut(limit));
            }
            if done() {
                return Ok(true);
            }

            if moved {
                last_step = now;
            }
            let idle = now - last_step;
            if last_flush < last_step && (idle >= FLUSH_PAUSE || now - last_flush >= FLUSH_PERIOD) {
                server.flush_console();
                last_flush = now;
            }
            // A sleep that grows with the pause delays the next call by an eighth at most.
            let sleep = if idle < spin { Duration::ZERO } else { LONGEST_SLEEP.min(idle / 8) };
            match self.ending.recv_timeout(sleep) {
                Ok(result) => {
                    // A kernel can end, or fault, with its last packets unread.
                    while server.sweep() {}
                    return server
                        .take_stop()
                        .map_or_else(|| Ok(result.map(|()| false)?), |stop| Err(stop.into()));
                }
                Err(RecvTimeoutError::Disconnected) => panic!("the back end panicked"),
                Err(RecvTimeoutError::Timeout) if idle >= YIELD_PAUSE => thread::yield_now(),
                Err(RecvTimeoutError::Timeout) => std::hint::spin_loop(),
            }
        }
    }

    /// Asks the kernel to stop. Returns whether the device is idle and unharmed.
    pub fn abandon(self) -> bool {
        self.cancel.store(true, Relaxed);
        !matches!(self.ending.recv_timeout(GRACE), Err(RecvTimeoutError::Timeout) | Ok(Err(_)))
    }
}
