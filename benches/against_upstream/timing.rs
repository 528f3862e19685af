//! Timing whole processes.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

/// `loader BEFORE... image AFTER...`, with its output thrown away.
pub fn command(loader: impl AsRef<OsStr>, before: &str, image: &Path, after: &str) -> Command {
    let mut command = Command::new(loader);
    command.args(before.split_whitespace()).arg(image).args(after.split_whitespace());
    command.stdout(Stdio::null());
    command
}

/// Runs a command, which must succeed, and drains its stdout if that is a pipe.
#[expect(clippy::zombie_processes, reason = "wait4 reaps it")]
pub fn cost(command: &mut Command) -> Cost {
    let started = Instant::now();
    let mut child = command.spawn().unwrap();
    if let Some(pipe) = child.stdout.take() {
        io::copy(&mut io::BufReader::with_capacity(1 << 16, pipe), &mut io::sink()).unwrap();
    }
    let mut status = -1;
    // SAFETY: zeros are a valid rusage, and both pointers are to locals.
    let usage = unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        libc::wait4(child.id() as _, &mut status, 0, &mut usage);
        usage
    };
    let seconds = started.elapsed().as_secs_f64();
    assert_eq!(status, 0, "{command:?} failed");
    let cpu =
        [usage.ru_utime, usage.ru_stime].map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6);
    Cost { seconds, cpu_seconds: cpu[0] + cpu[1], peak_mib: usage.ru_maxrss as f64 / 1024.0 }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[values.len() / 2] + values[(values.len() - 1) / 2]) / 2.0
}

/// The median of each of several measurements, taken in turn.
pub fn alternate<const N: usize>(rounds: usize, mut measure: impl FnMut(usize) -> f64) -> [f64; N] {
    let taken: Vec<[f64; N]> = (0..rounds).map(|_| std::array::from_fn(&mut measure)).collect();
    std::array::from_fn(|which| median(taken.iter().map(|round| round[which]).collect()))
}
