//! Checks that a device is fit to be measured on, by the kernels that a vendor's harness has for it.

use std::time::{Duration, Instant};

use super::harness::HarnessError;
use crate::device::Grid;
use crate::program::{Halt, Program};
use crate::results::ClockCheck;

const WAIT: &str = "__gpu_loader_wait_v1";
const WATCH: &str = "__gpu_loader_watch_v1";

/// Long enough that starting and ending a kernel are lost in it.
const CLOCK_CHECK_WAIT: Duration = Duration::from_millis(20);
const CLOCK_CHECK_ATTEMPTS: usize = 8;

/// Longer than the turn that a process gets while another wants the GPU.
const WATCH_SPAN: Duration = Duration::from_millis(3);
/// A kernel that has the GPU to itself never stands still for this long.
const PAUSE: Duration = Duration::from_micros(100);
/// Once it has been seen busy. These fit between two frames of a desktop.
const QUIET_WATCHES: u32 = 4;
const PATIENCE: Duration = Duration::from_secs(2);

/// The steady clock's rate by the device's timestamps for a known wait, if it takes them.
pub fn check_clock(program: &mut Program) -> Result<Option<ClockCheck>, Halt> {
    if program.image.kernel(WAIT).is_err() || program.last_dispatch_time().is_none() {
        return Ok(None);
    }
    let info = program.device.info();
    let ticks = info.ticks(CLOCK_CHECK_WAIT);
    let mut check = ClockCheck { stated_hz: info.steady_clock_hz as f64, measured_hz: 0.0 };
    // Whatever disturbs a dispatch makes it longer, so the shortest counts.
    for _ in 0..CLOCK_CHECK_ATTEMPTS {
        program.run_kernel(WAIT, Grid::ONE_THREAD, &[ticks])?;
        let elapsed = program.last_dispatch_time().filter(|time| !time.is_zero());
        let Some(elapsed) = elapsed else { return Ok(None) };
        check.measured_hz = check.measured_hz.max(ticks as f64 / elapsed.as_secs_f64());
        if check.agrees() {
            break;
        }
    }
    Ok(Some(check))
}

/// Waits a little for a GPU that takes turns between processes to have only this one.
pub fn check_alone(program: &mut Program) -> Result<(), Halt> {
    if program.image.kernel(WATCH).is_err() {
        return Ok(());
    }
    let (device, address) = (program.device, program.allocate(8)?);
    let (started, mut watches_left) = (Instant::now(), 1);
    while watches_left > 0 {
        program.run_kernel(WATCH, Grid::ONE_THREAD, &[device.info().ticks(WATCH_SPAN), address])?;
        let mut longest_pause = [0; 8];
        device.read(address, &mut longest_pause)?;
        if u64::from_le_bytes(longest_pause) < device.info().ticks(PAUSE) {
            watches_left -= 1;
        } else if started.elapsed() < PATIENCE {
            watches_left = QUIET_WATCHES;
        } else {
            return Err(HarnessError::GpuShared.into());
        }
    }
    Ok(())
}
