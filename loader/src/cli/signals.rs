//! Ctrl-C, SIGTERM and `--timeout` end a run in good order. If the run itself is stuck,
//! as on a pipe that nobody reads, they end the process a little later.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::ending::{Ending, Failure};

const GRACE: Duration = Duration::from_secs(5);

static RECEIVED: AtomicI32 = AtomicI32::new(SIGINT);

/// The signal that interrupted the run.
pub fn received() -> i32 {
    RECEIVED.load(Relaxed)
}

/// Returns the flag that either signal sets from now on.
pub fn catch() -> std::io::Result<Arc<AtomicBool>> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let flag = Arc::<AtomicBool>::default();
    let raised = Arc::clone(&flag);
    thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        RECEIVED.store(signal, Relaxed);
        raised.store(true, Relaxed);
        thread::sleep(GRACE);
        Ending::Signal(signal).exit()
    });
    Ok(flag)
}

/// Dropping this calls it off.
pub struct Backstop {
    _armed: Sender<()>,
}

impl Backstop {
    pub fn arm(image: &Path, timeout: Duration) -> Self {
        let failure = Failure::about(
            image,
            "timed out with the host blocked, as on output that nobody reads",
        );
        let (_armed, disarmed) = mpsc::channel();
        thread::spawn(move || {
            if disarmed.recv_timeout(timeout.saturating_add(GRACE))
                == Err(RecvTimeoutError::Timeout)
            {
                // stderr may be the very pipe that is full.
                thread::spawn(move || failure.report(&mut std::io::stderr()));
                thread::sleep(Duration::from_millis(100));
                signal_hook::low_level::exit(124)
            }
        });
        Self { _armed }
    }
}
