//! One benchmark's progress, and the decisions of how much to sample it.
//!
//! Counts are powers of two and follow from cycles rather than from the wall clock, so
//! that two runs nearly always make the same calls with the same inputs.

use std::time::Duration;

use super::Benchmark;
use super::recorder::Recorder;
use crate::results::{Invalid, Row, Stopped, Stopping, TURNS};

const LEAST_LAUNCHES: u64 = TURNS as u64;
/// Quick benchmarks get at least this long in each launch, for the sake of their rare paths.
const LEAST_VISIT_CYCLES: u64 = 200_000;
/// Call indices have 32 bits.
const MOST_CALLS: u64 = 1 << 31;
/// Above the widest standard deviation between turns of any of libc's benchmarks.
const CACHE_SPREAD: f64 = 0.08;
/// Older GPUs' steady clocks step by a microsecond, which alone is 1% of a short visit.
const CLOCK_TOLERANCE: f64 = 0.03;

pub struct Subject<'a> {
    pub benchmark: &'a Benchmark,
    pub stopping: &'a Stopping,
    pub recorder: Recorder<'a>,
    /// Those that it has finished.
    pub launches: u64,
    /// In each warm-up round. The first launch decides this and the next three.
    pub round_calls: u32,
    pub first_calls: u32,
    /// What its very first call took, with all that is not timed.
    pub call_cycles: u64,
    /// Whether its very first call already cost what the second did.
    pub starts_warm: bool,
    pub warm_up_calls: u64,
    /// The lowest and highest rate of any launch.
    pub clock_range: Option<[f64; 2]>,
    pub spent: Duration,
    pub stopped: Option<Stopped>,
    /// One of its calls could not be timed. The rest would be a biased sample, so it gets no row.
    pub invalid: Option<Invalid>,
}

impl<'a> Subject<'a> {
    pub fn new(benchmark: &'a Benchmark, stopping: &'a Stopping) -> Self {
        Self {
            benchmark,
            stopping,
            recorder: Recorder::new(benchmark),
            launches: 0,
            round_calls: 1,
            first_calls: 0,
            call_cycles: 0,
            starts_warm: false,
            warm_up_calls: 0,
            clock_range: None,
            spent: Duration::ZERO,
            stopped: None,
            invalid: None,
        }
    }

    /// How many calls this launch's turn has had before. Each round of four launches doubles it.
    fn calls_before(&self) -> u64 {
        match self.launches / LEAST_LAUNCHES {
            0 => 0,
            round => u64::from(self.first_calls) << (round - 1),
        }
    }

    /// How many calls this launch takes. 0 until the first has decided.
    pub fn calls_now(&self) -> u32 {
        self.first_calls.max(self.calls_before() as u32)
    }

    /// The index of this launch's call after the first `skipped`.
    pub fn call_index(&self, skipped: u32) -> u32 {
        (self.launches % LEAST_LAUNCHES
            + LEAST_LAUNCHES * (self.calls_before() + u64::from(skipped))) as u32
    }

    /// Samples are whole numbers, so nothing finer than half of one is asked for.
    pub fn tolerance(&self, mean: f64) -> f64 {
        (mean * self.stopping.precision_percent / 100.0).max(0.5)
    }

    /// Whether the calls so far are enough for one launch, judged within the first.
    pub fn fills_a_launch(&self, spent: Duration) -> bool {
        let recorder = &self.recorder;
        // Four launches of these should then settle it, if launches agree.
        let estimate = recorder.turn(0).estimate().filter(|_| recorder.calls() >= 8);
        let precise = estimate.is_none_or(|e| e.margin() <= 2.0 * self.tolerance(e.mean));
        let out_of_time =
            spent.as_secs_f64() * 2.0 * LEAST_LAUNCHES as f64 > self.stopping.budget_seconds;
        let enough = out_of_time || precise && recorder.elapsed().0 >= LEAST_VISIT_CYCLES;
        enough && recorder.count() >= self.stopping.min_samples.div_ceil(LEAST_LAUNCHES)
            || recorder.calls() >= MOST_CALLS / LEAST_LAUNCHES
    }

    /// How much one turn's mean would vary if turns were all alike. It takes two calls in each.
    pub fn noise_within_turns(&self) -> Option<f64> {
        let turns = (0..TURNS).map(|turn| self.recorder.turn(turn).estimate());
        let variances: Option<Vec<_>> =
            turns.map(|turn| Some(turn?.standard_error.powi(2))).collect();
        Some((variances?.iter().sum::<f64>() / TURNS as f64).sqrt())
    }

    /// Whether the turns are close enough for caches alone to be why they differ.
    pub fn is_within_what_caches_do(&self) -> bool {
        self.recorder
            .turns()
            .estimate()
            .is_some_and(|turns| turns.standard_deviation() <= CACHE_SPREAD * turns.mean)
    }

    /// Why to stop after this many launches, if at all.
    pub fn reason_to_stop(&self, launches: u64, noise: Option<f64>) -> Option<Stopped> {
        if self.recorder.calls() >= MOST_CALLS {
            return Some(Stopped::OutOfTime);
        }
        if !self.recorder.calls().is_power_of_two()
            || self.recorder.count() < self.stopping.min_samples
        {
            return None;
        }
        let turns = self.recorder.turns();
        if let Some(between) = turns.estimate().filter(|_| launches >= LEAST_LAUNCHES) {
            if between.margin() <= self.tolerance(between.mean) {
                return Some(Stopped::Settled);
            }
            // If turns differ by much more than their noise, more launches would only repeat the four
            // levels. A wide spread takes more evidence.
            let factor = if self.is_within_what_caches_do() { 2.0 } else { 4.0 };
            if noise.is_some_and(|noise| factor * noise <= between.standard_deviation()) {
                return Some(Stopped::LaunchesDiffer);
            }
        }
        // Going on means doubling, which takes as long again.
        (2.0 * self.spent.as_secs_f64() > self.stopping.budget_seconds)
            .then_some(Stopped::OutOfTime)
    }

    pub fn note_clock(&mut self, hertz: f64) {
        if hertz.is_finite() {
            let [low, high] = self.clock_range.unwrap_or([hertz; 2]);
            self.clock_range = Some([low.min(hertz), high.max(hertz)]);
        }
    }

    pub fn is_done(&self) -> bool {
        self.stopped.is_some() || self.invalid.is_some()
    }

    pub fn visits_left(&self) -> u64 {
        let next_chance = (self.launches + 1).next_multiple_of(LEAST_LAUNCHES);
        if self.is_done() { 0 } else { next_chance - self.launches }
    }

    pub fn into_row(self, usual_clock: Option<f64>) -> Option<Row> {
        let strays = |(range, usual): ([f64; 2], f64)| {
            range.iter().any(|rate| (rate / usual - 1.0).abs() > CLOCK_TOLERANCE)
        };
        let clock_moved = self.clock_range.zip(usual_clock).is_some_and(strays);
        let stopped = self.stopped.unwrap_or(Stopped::CutShort);
        (self.launches > 0 && self.invalid.is_none()).then(|| {
            self.recorder.into_row(self.launches, stopped, self.warm_up_calls, clock_moved)
        })
    }
}
