//! Holding an AMD GPU's steady clock against the timestamps of a dispatch.

use std::time::Duration;

use super::protocol::WAIT;
use crate::device::Grid;
use crate::program::{Halt, Program};
use crate::results::ClockCheck;

/// Long enough that starting and ending a kernel are lost in it.
const CLOCK_CHECK_WAIT: Duration = Duration::from_millis(20);
const CLOCK_CHECK_ATTEMPTS: usize = 8;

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
