//! Warming a benchmark up, and sampling it until its mean is known.
//!
//! Counts are powers of two and follow from cycles rather than from the wall clock, so
//! that two runs nearly always make the same calls with the same inputs.

use std::io;
use std::time::Instant;

use super::harness::{Batch, Benchmark, HarnessError};
use super::recorder::Recorder;
use crate::program::Halt;
use crate::results::{Row, Stopping};

/// A warm-up round is as many calls as take this long, up to `MOST_WARM_UP_CALLS`.
const WARM_UP_CYCLES: u64 = 400_000;
const MOST_WARM_UP_CALLS: u32 = 32;
const MOST_WARM_UP_ROUNDS: u32 = 24;
/// Caches settle in steps, so a benchmark that has moved must then hold for this many rounds.
const STEADY_ROUNDS: u32 = 4;

/// Quick benchmarks get at least this long, for the sake of their rare paths.
const LEAST_CYCLES: u64 = 2_000_000;
const LEAST_CALLS: u64 = 4;
const MOST_CALLS: u64 = 1 << 31;

/// Where samples come from.
pub trait Source {
    /// How many calls fit in a batch. At least 1.
    fn most_calls(&self, benchmark: &Benchmark) -> u32;
    fn run(
        &mut self,
        benchmark: &Benchmark,
        first_call: u32,
        calls: u32,
        batch: &mut Batch,
    ) -> Result<(), Halt>;
}

/// Samples are whole numbers, so nothing finer than half of one is asked for.
fn tolerance(stopping: &Stopping, mean: f64) -> f64 {
    (mean * stopping.precision_percent / 100.0).max(0.5)
}

pub fn sample(
    source: &mut impl Source,
    benchmark: &Benchmark,
    stopping: &Stopping,
    mut observe: impl FnMut(&Batch) -> io::Result<()>,
) -> Result<Row, Halt> {
    let started = Instant::now();
    let most_calls = 1 << source.most_calls(benchmark).ilog2();
    let mut batch = Batch::default();
    let warm_up_calls = warm_up(source, benchmark, stopping, most_calls, &mut batch)?;
    let warmed = started.elapsed().as_secs_f64();

    let mut recorder = Recorder::new(benchmark);
    loop {
        recorder.record(&batch);
        observe(&batch).map_err(HarnessError::Observer)?;
        let calls = recorder.calls();
        if calls.is_power_of_two() {
            let settled = calls >= LEAST_CALLS
                && recorder.estimate().is_some_and(|e| e.margin() <= tolerance(stopping, e.mean));
            // Doubling takes as long again as the sampling so far.
            let spent = started.elapsed().as_secs_f64();
            let out_of_time =
                spent + (spent - warmed).max(batch.elapsed_seconds) > stopping.budget_seconds;
            let enough = out_of_time || settled && recorder.elapsed_cycles() >= LEAST_CYCLES;
            if enough && recorder.count() >= stopping.min_samples || calls == MOST_CALLS {
                return Ok(recorder.into_row(settled, warm_up_calls));
            }
        }
        source.run(benchmark, calls as u32, most_calls.min(calls as u32), &mut batch)?;
    }
}

/// Repeats the same calls until they cost the same twice running. The last round is left
/// in `batch`, as the first samples. Returns how many calls were thrown away.
fn warm_up(
    source: &mut impl Source,
    benchmark: &Benchmark,
    stopping: &Stopping,
    most_calls: u32,
    batch: &mut Batch,
) -> Result<u64, Halt> {
    let started = Instant::now();
    source.run(benchmark, 0, 1, batch)?;
    let affordable = (WARM_UP_CYCLES / batch.elapsed_cycles.max(1)).max(1);
    let calls = (1 << affordable.ilog2()).min(MOST_WARM_UP_CALLS).min(most_calls);
    let mut discarded = 0;
    if calls > 1 {
        discarded += 1;
        source.run(benchmark, 0, calls, batch)?;
    }

    let mut rounds_to_hold = 1;
    for _ in 0..MOST_WARM_UP_ROUNDS {
        let before = batch.mean();
        discarded += u64::from(calls);
        source.run(benchmark, 0, calls, batch)?;
        let held = (batch.mean() - before).abs() <= tolerance(stopping, before).max(1.0);
        rounds_to_hold = if held { rounds_to_hold - 1 } else { STEADY_ROUNDS };
        if rounds_to_hold == 0 || started.elapsed().as_secs_f64() > stopping.budget_seconds / 4.0 {
            break;
        }
    }
    Ok(discarded)
}
