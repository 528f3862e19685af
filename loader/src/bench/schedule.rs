//! How many calls each of a row's replicates has, and the orders that make them.
//!
//! Counts are powers of two and mostly follow from cycles, not from the wall clock, so that two
//! runs nearly always make the same calls.

use super::chip::{Chip, power_of_two_within};
use super::probe::Findings;
use super::stopping::{MOST_CALLS, calls_to_settle, tolerance};
use super::{Benchmark, Order};
use crate::results::{SERIES, Stopping};

/// A short benchmark gets at least this many, so that a path that one call in 200 takes is seen.
/// A longer one gets as many as take the same time.
const CALLS_OF_A_SHORT_BENCHMARK: u64 = 1024;
/// On a large grid it is the samples that take the time, so there the least is this many of those.
const SAMPLES_OF_A_LARGE_GRID: u64 = 1 << 22;
/// An order lasts about this many short calls, so that another program's time slice spoils little.
const SHORT_CALLS_IN_AN_ORDER: u64 = 32;
/// These take about as long as loading the image for another replicate.
const SHORT_CALLS_THAT_ARE_CHEAP: u64 = 8;
/// About what the host takes to record a sample.
const SECONDS_PER_SAMPLE: f64 = 5e-9;
/// Later calls find the caches as warm as they will get.
const MOST_REHEARSED_CALLS: u32 = 64;

pub struct Schedule<'a> {
    /// All of the row's orders are like this one.
    pattern: Order<'a>,
    orders_in_a_replicate: u32,
    /// The row does not count as settled with fewer.
    pub least_calls: u64,
}

/// How far from the mean a call might lie although none like it has been seen.
///
/// A call is taken to be able to cost double. If a sample is much less than its call took, it is
/// the mean of that many operations, and it is one of those that can cost double. A benchmark with
/// neither inputs nor state has nothing to choose a path by.
pub fn unseen_distance(benchmark: &Benchmark, findings: &Findings) -> f64 {
    let Findings { mean, call_cycles, .. } = *findings;
    let may_vary = benchmark.takes_index || benchmark.effects.has_state;
    let distance = if may_vary { mean * (mean / call_cycles as f64).min(1.0) } else { 0.0 };
    // Samples are rounded to whole numbers.
    distance.max(0.5)
}

fn least_calls(chip: &Chip, benchmark: &Benchmark, findings: &Findings) -> u32 {
    let (short, at_once) = (chip.traits.short_call_cycles, u64::from(findings.at_once));
    let by_time = CALLS_OF_A_SHORT_BENCHMARK * short / findings.call_cycles.max(short);
    // Of long calls, as many as fit on the chip together make a good enough replicate.
    let is_wide = findings.call_cycles >= short && at_once >= SERIES as u64;
    let by_chip = if is_wide { SERIES as u64 * at_once } else { u64::MAX };
    power_of_two_within(by_time.min(by_chip).min(SAMPLES_OF_A_LARGE_GRID / chip.samples(benchmark)))
}

fn calls_in_a_replicate(
    chip: &Chip,
    benchmark: &Benchmark,
    findings: &Findings,
    stopping: &Stopping,
) -> u32 {
    let Findings { at_once, is_rehearsed, call_cycles, call_time, mean, call_deviation } =
        *findings;
    let samples = chip.samples(benchmark);
    let per_replicate = |calls: u64| calls.min(MOST_CALLS).div_ceil(SERIES as u64);

    // Placement moves short calls the most, so they are spread over twice the replicates.
    let is_short = call_cycles < chip.traits.short_call_cycles && chip.can_watch();
    let least =
        per_replicate(least_calls(chip, benchmark, findings).into()) as u32 >> u32::from(is_short);
    let unseen = unseen_distance(benchmark, findings);
    let to_settle = calls_to_settle(call_deviation, unseen, tolerance(stopping, mean));
    let to_settle = per_replicate(to_settle as u64).next_power_of_two() as u32;
    // The probe's calls also differ by their multiprocessors, which a replicate averages away. So
    // where calls are dear, the later looks are left to show how many it takes.
    let cheap = u64::from(at_once) * SHORT_CALLS_THAT_ARE_CHEAP * chip.traits.short_call_cycles
        / call_cycles;
    let to_settle = to_settle.min(power_of_two_within(cheap)).max(to_settle / 4);

    // Half the budget, which leaves room for a second look.
    let seconds =
        call_time.as_secs_f64() * f64::from(1 + u8::from(is_rehearsed)) / f64::from(at_once);
    let seconds = seconds + samples as f64 * SECONDS_PER_SAMPLE;
    let affordable = (stopping.budget_seconds / 2.0 / seconds) as u64;
    let affordable = power_of_two_within(per_replicate(affordable));

    let demanded = per_replicate(stopping.min_samples.div_ceil(samples)).next_power_of_two() as u32;
    least.max(to_settle).min(affordable).max(at_once).max(demanded)
}

impl<'a> Schedule<'a> {
    pub fn new(
        chip: &Chip,
        benchmark: &'a Benchmark,
        findings: &Findings,
        stopping: &Stopping,
    ) -> Self {
        let Findings { at_once, is_rehearsed, call_cycles, .. } = *findings;
        let total = calls_in_a_replicate(chip, benchmark, findings, stopping);
        let (room, short) = (chip.calls_in_an_order(benchmark), chip.traits.short_call_cycles);
        // How many calls, one after another, fit the time that an order should take.
        let in_a_row = (short * SHORT_CALLS_IN_AN_ORDER / call_cycles) >> u8::from(is_rehearsed);
        let in_a_row = if chip.can_watch() { in_a_row } else { room };
        // A long call can go on changing the cache, so each is the second that its copy makes.
        let in_a_copy = if is_rehearsed && call_cycles >= short { 1 } else { in_a_row };

        let calls = (total / chip.copies())
            .clamp(1, power_of_two_within(in_a_copy.min(room / u64::from(at_once))));
        let by_time = u64::from(at_once) * (in_a_row / u64::from(calls)).max(1);
        let copies = power_of_two_within(by_time.min(room / u64::from(calls)))
            .min(chip.copies_in_an_order(benchmark))
            .min(total / calls);
        let pattern = Order {
            copies,
            at_once,
            calls,
            warm_ups: if is_rehearsed { calls.min(MOST_REHEARSED_CALLS) } else { 0 },
            ..Order::one_call(benchmark)
        };
        let least_calls = u64::from(least_calls(chip, benchmark, findings))
            .min(2 * SERIES as u64 * u64::from(total));
        Self { pattern, orders_in_a_replicate: total / calls / copies, least_calls }
    }

    pub fn calls_in_a_replicate(&self) -> u32 {
        self.orders_in_a_replicate * self.pattern.copies * self.pattern.calls
    }

    pub fn orders(&self, replicate: u32) -> impl Iterator<Item = Order<'a>> + use<'a> {
        let Self { pattern, orders_in_a_replicate, .. } = *self;
        let series = replicate % SERIES as u32;
        let start = replicate / SERIES as u32 * self.calls_in_a_replicate();
        (0..orders_in_a_replicate).map(move |at| {
            let first_position = start + at * pattern.copies * pattern.calls;
            let number = replicate.wrapping_mul(orders_in_a_replicate).wrapping_add(at);
            Order { number, series, first_position, ..pattern }
        })
    }
}
