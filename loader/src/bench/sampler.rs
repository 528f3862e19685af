//! Warming benchmarks up, and sampling each until its mean is known.
//!
//! The launch is the unit of observation. Within one, a cache can settle into a state
//! that shifts a mean by several percent and never shows as noise. So each launch visits
//! every benchmark that has not settled, in order, for the same number of calls, and the
//! interval comes from how the launches differ.
//!
//! Counts are powers of two and follow from cycles rather than from the wall clock, so
//! that two runs nearly always make the same calls with the same inputs.

use std::f64::consts::SQRT_2;
use std::time::{Duration, Instant};

use super::Observer;
use super::harness::{Batch, Benchmark, HarnessError};
use super::recorder::Recorder;
use crate::program::Halt;
use crate::results::statistics::Estimate;
use crate::results::{Row, Stopped, Stopping};

/// A warm-up round is as many calls as take this long, up to `MOST_WARM_UP_CALLS`.
const WARM_UP_CYCLES: u64 = 150_000;
const MOST_WARM_UP_CALLS: u32 = 16;
const MOST_WARM_UP_ROUNDS: u32 = 16;
/// Caches settle in steps, so a benchmark that has moved must then hold for this many rounds.
const STEADY_ROUNDS: u32 = 2;

/// Quick benchmarks get at least this long in each launch, for the sake of their rare paths.
const LEAST_VISIT_CYCLES: u64 = 200_000;
const LEAST_LAUNCHES: u64 = 4;
const MOST_PROBE_CALLS: u32 = 64;
/// Call indices have 32 bits.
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
    /// The next batch starts a new launch, with empty caches.
    fn end_launch(&mut self) -> Result<(), Halt>;
    /// The clock that budgets are spent on.
    fn now(&self) -> Instant {
        Instant::now()
    }
}

/// Samples every benchmark. However that ends, the rows hold all that was sampled.
pub fn sample(
    source: &mut impl Source,
    benchmarks: &[Benchmark],
    stopping: &Stopping,
    observer: &mut dyn Observer,
) -> (Vec<Row>, Result<(), Halt>) {
    let mut subjects: Vec<_> =
        benchmarks.iter().map(|benchmark| Subject::new(benchmark, stopping)).collect();
    let mut sampler = Sampler { source, observer, batch: Batch::default() };
    let mut result = Ok(());
    while result.is_ok() && subjects.iter().any(|subject| !subject.is_done()) {
        result = sampler.launch(&mut subjects);
    }
    (subjects.into_iter().filter_map(Subject::into_row).collect(), result)
}

/// One benchmark's progress.
struct Subject<'a> {
    benchmark: &'a Benchmark,
    stopping: &'a Stopping,
    recorder: Recorder<'a>,
    launches: u64,
    /// In each warm-up round. The first launch decides this and the next three.
    round_calls: u32,
    calls_per_launch: u64,
    visit_cycles: u64,
    /// Whether its very first call already cost what the second did.
    starts_warm: bool,
    warm_up_calls: u64,
    spent: Duration,
    stopped: Option<Stopped>,
}

impl<'a> Subject<'a> {
    fn new(benchmark: &'a Benchmark, stopping: &'a Stopping) -> Self {
        Self {
            benchmark,
            stopping,
            recorder: Recorder::new(benchmark),
            launches: 0,
            round_calls: 1,
            calls_per_launch: 0,
            visit_cycles: 0,
            starts_warm: false,
            warm_up_calls: 0,
            spent: Duration::ZERO,
            stopped: None,
        }
    }

    /// Samples are whole numbers, so nothing finer than half of one is asked for.
    fn tolerance(&self, mean: f64) -> f64 {
        (mean * self.stopping.precision_percent / 100.0).max(0.5)
    }

    /// Whether the calls so far are enough for one launch, judged within the first.
    fn fills_a_launch(&self, spent: Duration) -> bool {
        let recorder = &self.recorder;
        // Four launches of these should then settle it, if launches agree.
        let precise = recorder
            .series()
            .estimate(1)
            .filter(|_| recorder.calls() >= 8)
            .is_none_or(|estimate| estimate.margin() <= 2.0 * self.tolerance(estimate.mean));
        let out_of_time =
            spent.as_secs_f64() * 2.0 * LEAST_LAUNCHES as f64 > self.stopping.budget_seconds;
        let enough = out_of_time || precise && recorder.elapsed_cycles() >= LEAST_VISIT_CYCLES;
        enough && recorder.count() >= self.stopping.min_samples / LEAST_LAUNCHES
            || recorder.calls() >= MOST_CALLS / LEAST_LAUNCHES
    }

    /// Why to stop now, if at all. `within` is the means of several visits' worth of calls
    /// from one launch.
    fn reason_to_stop(&self, within: Option<&[f64]>) -> Option<Stopped> {
        if self.recorder.calls() >= MOST_CALLS {
            return Some(Stopped::OutOfTime);
        }
        if !self.launches.is_power_of_two() || self.recorder.count() < self.stopping.min_samples {
            return None;
        }
        let launches =
            self.recorder.series().segments(self.recorder.calls(), self.calls_per_launch);
        if let Some(between) = Estimate::of(&launches).filter(|_| self.launches >= LEAST_LAUNCHES) {
            let tolerance = self.tolerance(between.mean);
            if between.margin() <= tolerance {
                return Some(Stopped::Settled);
            }
            // Launches take four stack addresses in turn. If those are all that they differ
            // by, more launches would only repeat them.
            let next_turn = launches.iter().zip(&launches[LEAST_LAUNCHES as usize..]);
            let changes: Vec<_> = next_turn.map(|(a, b)| (a - b) / SQRT_2).collect();
            if let Some(noise) = Estimate::of(within.unwrap_or(&changes)) {
                let standard_error = noise.standard_deviation() / (launches.len() as f64).sqrt();
                if (Estimate { standard_error, ..between }).margin() <= between.margin() / 2.0 {
                    return Some(Stopped::LaunchesDiffer);
                }
            }
        }
        // Going on means doubling, which takes as long again.
        (2.0 * self.spent.as_secs_f64() > self.stopping.budget_seconds)
            .then_some(Stopped::OutOfTime)
    }

    fn is_done(&self) -> bool {
        self.stopped.is_some()
    }

    fn visits_left(&self) -> u64 {
        let next_chance = (self.launches + 1).next_power_of_two().max(LEAST_LAUNCHES);
        if self.is_done() { 0 } else { next_chance - self.launches }
    }

    fn into_row(self) -> Option<Row> {
        let stopped = self.stopped.unwrap_or(Stopped::CutShort);
        (self.launches > 0)
            .then(|| self.recorder.into_row(self.calls_per_launch, stopped, self.warm_up_calls))
    }
}

struct Sampler<'a, S> {
    source: &'a mut S,
    observer: &'a mut dyn Observer,
    batch: Batch,
}

impl<S: Source> Sampler<'_, S> {
    fn launch(&mut self, subjects: &mut [Subject]) -> Result<(), Halt> {
        let in_full = subjects.iter().all(|subject| !subject.is_done());
        let mut visits_left: u64 = subjects.iter().map(Subject::visits_left).sum();
        for at in 0..subjects.len() {
            let (before, [subject, ..]) = subjects.split_at_mut(at) else { break };
            if subject.is_done() {
                continue;
            }
            // A benchmark can gain from what the one before it left in the cache, so that
            // one keeps running for it, unless that would be most of the cost.
            if let Some(previous) =
                before.last_mut().filter(|p| p.is_done() && p.visit_cycles <= subject.visit_cycles)
            {
                self.observer.started(previous.benchmark);
                self.warm_up(previous, 0)?;
            }
            self.observer.started(subject.benchmark);
            visits_left -= subject.visits_left();
            self.visit(subject, in_full)?;
            visits_left += subject.visits_left();
            self.observer.visited(visits_left);
        }
        self.source.end_launch()
    }

    /// One launch's calls of one benchmark. `in_full` is whether all the others take part too.
    fn visit(&mut self, subject: &mut Subject, in_full: bool) -> Result<(), Halt> {
        let started = self.source.now();
        let most_calls = 1 << self.source.most_calls(subject.benchmark).ilog2();
        let first_call = subject.recorder.calls();
        if subject.launches == 0 {
            self.source.run(subject.benchmark, 0, 1, &mut self.batch)?;
            let affordable = (WARM_UP_CYCLES / self.batch.elapsed_cycles.max(1)).max(1);
            subject.round_calls = (1 << affordable.ilog2()).min(MOST_WARM_UP_CALLS).min(most_calls);
            subject.starts_warm = match subject.round_calls {
                1 => self.repeat_until_steady(subject, 0)? == 1,
                _ => {
                    subject.warm_up_calls += 1;
                    self.warm_up(subject, 0).map(|()| false)?
                }
            };
        } else if subject.starts_warm && in_full {
            self.source.run(subject.benchmark, first_call as u32, 1, &mut self.batch)?;
        } else {
            self.warm_up(subject, first_call as u32)?;
        }

        loop {
            subject.recorder.record(&self.batch);
            self.observer
                .sampled(subject.benchmark, &self.batch)
                .map_err(HarnessError::Observer)?;
            let taken = subject.recorder.calls() - first_call;
            if subject.launches == 0
                && taken.is_power_of_two()
                && subject.fills_a_launch(self.source.now() - started)
            {
                (subject.calls_per_launch, subject.visit_cycles) =
                    (taken, subject.recorder.elapsed_cycles());
            }
            if taken == subject.calls_per_launch {
                break;
            }
            let wanted =
                if subject.launches == 0 { taken } else { subject.calls_per_launch - taken };
            let (next, calls) = (first_call + taken, wanted.min(most_calls.into()));
            self.source.run(subject.benchmark, next as u32, calls as u32, &mut self.batch)?;
        }
        subject.launches += 1;
        subject.spent += self.source.now() - started;
        subject.stopped = subject.reason_to_stop(None);
        if subject.launches == LEAST_LAUNCHES && !subject.is_done() {
            let within = self.probe(subject, most_calls)?;
            subject.stopped = subject.reason_to_stop(Some(&within));
        }
        Ok(())
    }

    /// The means of the visit just made and of two more like it in the same launch. Those two
    /// would tip the balance between the launches, so they do not count as samples.
    fn probe(&mut self, subject: &mut Subject, most_calls: u32) -> Result<Vec<f64>, Halt> {
        let (taken, calls) = (subject.recorder.calls(), subject.calls_per_launch);
        let mut means =
            subject.recorder.series().segments(taken, calls).split_off(LEAST_LAUNCHES as usize - 1);
        // More calls than this come from noise within a launch, which more launches do cure.
        if calls <= most_calls.min(MOST_PROBE_CALLS).into() {
            for first_call in [taken, taken + calls] {
                self.source.run(
                    subject.benchmark,
                    first_call as u32,
                    calls as u32,
                    &mut self.batch,
                )?;
                subject.warm_up_calls += calls;
                means.push(self.batch.mean());
            }
        }
        Ok(means)
    }

    fn warm_up(&mut self, subject: &mut Subject, first_call: u32) -> Result<(), Halt> {
        self.source.run(subject.benchmark, first_call, subject.round_calls, &mut self.batch)?;
        self.repeat_until_steady(subject, first_call).map(drop)
    }

    /// Repeats the last batch's calls until they cost the same twice running, and returns how
    /// many times. The last round is left in the batch, where it counts as samples.
    fn repeat_until_steady(&mut self, subject: &mut Subject, first_call: u32) -> Result<u32, Halt> {
        let started = self.source.now();
        let (mut rounds, mut rounds_to_hold) = (0, 1);
        while rounds_to_hold > 0 && rounds < MOST_WARM_UP_ROUNDS {
            let before = self.batch.mean();
            subject.warm_up_calls += u64::from(subject.round_calls);
            self.source.run(subject.benchmark, first_call, subject.round_calls, &mut self.batch)?;
            rounds += 1;
            let held = (self.batch.mean() - before).abs() <= subject.tolerance(before).max(1.0);
            rounds_to_hold = if held { rounds_to_hold - 1 } else { STEADY_ROUNDS };
            if (self.source.now() - started).as_secs_f64() > subject.stopping.budget_seconds / 16.0
            {
                return Ok(rounds + rounds_to_hold);
            }
        }
        Ok(rounds)
    }
}
