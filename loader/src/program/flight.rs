//! A running kernel, and the host's work while it runs.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{Halt, Options};
use crate::device::{DeviceError, Launch, Module};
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

const PORTS_PER_LOOK: usize = 1024;
/// A sweep that serves this many ports calls for another thread.
const CROWD: usize = 16;
const HELPER_PATIENCE: Duration = Duration::from_millis(2);
static MAX_HELPERS: LazyLock<usize> = LazyLock::new(|| {
    thread::available_parallelism().map_or(0, |cores| (cores.get() / 2).clamp(1, 6) - 1)
});

pub struct Flight {
    pub kernel: Kernel,
    server: Arc<Server>,
    ending: Receiver<Result<(), DeviceError>>,
    cancel: Arc<AtomicBool>,
    helpers: Vec<JoinHandle<()>>,
}

impl Flight {
    /// The launch has a thread to itself, so calls are served even where launching blocks.
    pub fn start(module: &Arc<dyn Module>, server: &Arc<Server>, launch: Launch) -> Self {
        let (kernel, cancel) = (launch.kernel.clone(), Arc::<AtomicBool>::default());
        let (sender, ending) = mpsc::channel();
        let (module, cancelled) = (Arc::clone(module), Arc::clone(&cancel));
        thread::spawn(move || {
            let result = module.run(&launch, &cancelled);
            drop(module);
            sender.send(result)
        });
        Self { kernel, server: Arc::clone(server), ending, cancel, helpers: Vec::new() }
    }

    /// True once `done`; false once the kernel has ended.
    pub fn serve(
        &mut self,
        options: &Options,
        started: Instant,
        spin: Duration,
        mut done: impl FnMut() -> bool,
    ) -> Result<bool, Halt> {
        let (mut last_step, mut last_flush) = (Instant::now(), Instant::now());
        let mut steps = self.server.steps();
        loop {
            // A few ports take less time to look at than the checks below do.
            let sweeps =
                (0..PORTS_PER_LOOK.div_ceil(self.server.ports())).map(|_| self.server.sweep());
            if sweeps.max() >= Some(CROWD) {
                self.recruit();
            }
            if self.server.is_stopped() {
                return Err(self.server.take_stop().map_or(Halt::Interrupted, Halt::from));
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

            let steps_now = self.server.steps();
            if std::mem::replace(&mut steps, steps_now) != steps_now {
                last_step = now;
            }
            let idle = now - last_step;
            if last_flush < last_step && (idle >= FLUSH_PAUSE || now - last_flush >= FLUSH_PERIOD) {
                self.server.flush_console();
                last_flush = now;
            }
            // A sleep that grows with the pause delays the next call by an eighth at most.
            let sleep = if idle < spin { Duration::ZERO } else { LONGEST_SLEEP.min(idle / 8) };
            match self.ending.recv_timeout(sleep) {
                Ok(result) => return self.land(result).map(|()| false),
                Err(RecvTimeoutError::Disconnected) => panic!("the back end panicked"),
                Err(RecvTimeoutError::Timeout) if idle >= YIELD_PAUSE => thread::yield_now(),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    /// A kernel can end, or fault, with its last packets unread.
    fn land(&mut self, result: Result<(), DeviceError>) -> Result<(), Halt> {
        self.dismiss_helpers();
        while self.server.sweep() > 0 {}
        match self.server.take_stop() {
            Some(stop) => Err(stop.into()),
            None => Ok(result?),
        }
    }

    fn recruit(&mut self) {
        self.helpers.retain(|helper| !helper.is_finished());
        if self.helpers.len() < *MAX_HELPERS {
            let (server, cancel) = (Arc::clone(&self.server), Arc::clone(&self.cancel));
            self.helpers.push(thread::spawn(move || {
                let mut last_step = Instant::now();
                while !cancel.load(Relaxed) && last_step.elapsed() < HELPER_PATIENCE {
                    if server.sweep() > 0 {
                        last_step = Instant::now();
                    }
                }
            }));
        }
    }

    fn dismiss_helpers(&mut self) {
        self.cancel.store(true, Relaxed);
        for helper in self.helpers.drain(..) {
            helper.join().expect("an RPC thread panicked");
        }
    }

    /// Asks the kernel to stop. Returns whether the device is idle and unharmed.
    pub fn abandon(mut self) -> bool {
        self.dismiss_helpers();
        !matches!(self.ending.recv_timeout(GRACE), Err(RecvTimeoutError::Timeout) | Ok(Err(_)))
    }
}
