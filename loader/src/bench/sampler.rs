//! Launch after launch, warming each benchmark up and taking its samples.
//!
//! Within a launch, a cache can settle into a state that shifts a mean by several percent
//! and never shows as noise. So each launch visits every benchmark that is not done, in
//! order, and the interval comes from how the launches differ.

use std::time::Instant;

use super::subject::Subject;
use super::{Batch, Benchmark, HarnessError, Observer};
use crate::program::Halt;
use crate::results::{Invalid, Row, Stopping, TURNS};

/// A warm-up round is as many calls as take this long, up to `MOST_WARM_UP_CALLS`.
const WARM_UP_CYCLES: u64 = 150_000;
const MOST_WARM_UP_CALLS: u32 = 16;
const MOST_WARM_UP_ROUNDS: u32 = 8;
/// Caches settle in steps, so a benchmark that has moved must then hold for this many rounds.
const STEADY_ROUNDS: u32 = 2;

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
    /// Whether the same calls can cost more in one launch than in another.
    fn launches_may_differ(&self) -> bool {
        true
    }
    /// The clock that budgets are spent on.
    fn now(&self) -> Instant {
        Instant::now()
    }
}

pub struct Sampled {
    /// All that was sampled, however that ended.
    pub rows: Vec<Row>,
    pub invalid: Vec<Invalid>,
    pub result: Result<(), Halt>,
}

pub fn sample(
    source: &mut impl Source,
    benchmarks: &[Benchmark],
    stopping: &Stopping,
    observer: &mut dyn Observer,
) -> Sampled {
    let mut subjects: Vec<_> =
        benchmarks.iter().map(|benchmark| Subject::new(benchmark, stopping)).collect();
    let mut sampler = Sampler { source, observer, batch: Batch::default() };
    let mut result = Ok(());
    while result.is_ok() && subjects.iter().any(|subject| !subject.is_done()) {
        result = sampler.launch(&mut subjects);
    }
    let mut clocks: Vec<_> =
        subjects.iter().flat_map(|subject| subject.clock_range).flatten().collect();
    clocks.sort_by(f64::total_cmp);
    let usual_clock = clocks.get(clocks.len() / 2).copied();
    let invalid = subjects.iter().filter_map(|subject| subject.invalid.clone()).collect();
    let rows = subjects.into_iter().filter_map(|subject| subject.into_row(usual_clock)).collect();
    Sampled { rows, invalid, result }
}

/// A call that cannot be timed ends its own benchmark. Anything else ends them all.
fn give_up_on(subject: &mut Subject, halt: Halt) -> Result<(), Halt> {
    match &halt {
        Halt::Other(error) if matches!(error.downcast_ref(), Some(HarnessError::TooLong)) => {
            let Benchmark { suite, name, .. } = subject.benchmark.clone();
            subject.invalid = Some(Invalid { suite, name, reason: error.to_string() });
            Ok(())
        }
        _ => Err(halt),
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
        let mut previous_ran = false;
        for at in 0..subjects.len() {
            let (before, [subject, ..]) = subjects.split_at_mut(at) else { break };
            let follows_a_gap = !std::mem::replace(&mut previous_ran, !subject.is_done());
            if subject.is_done() {
                continue;
            }
            // A benchmark can gain from what the one before it left in the cache, so that
            // one keeps running for it, unless that would be most of the cost.
            if let Some(previous) = before.last_mut().filter(|p| {
                follows_a_gap && p.invalid.is_none() && p.call_cycles <= subject.call_cycles
            }) {
                self.observer.started(previous.benchmark);
                self.warm_up(previous).or_else(|halt| give_up_on(previous, halt))?;
            }
            self.observer.started(subject.benchmark);
            visits_left -= subject.visits_left();
            self.visit(subject, in_full).or_else(|halt| give_up_on(subject, halt))?;
            visits_left += subject.visits_left();
            self.observer.visited(visits_left);
        }
        self.source.end_launch()
    }

    /// One launch's calls of one benchmark. `in_full` is whether all the others take part too.
    fn visit(&mut self, subject: &mut Subject, in_full: bool) -> Result<(), Halt> {
        let started = self.source.now();
        let most_calls = 1 << self.source.most_calls(subject.benchmark).ilog2();
        let (cycles_before, seconds_before) = subject.recorder.elapsed();
        if subject.launches == 0 {
            self.run(subject, 0, 1)?;
            subject.call_cycles = self.batch.elapsed_cycles;
            let affordable = (WARM_UP_CYCLES / subject.call_cycles.max(1)).max(1);
            subject.round_calls = (1 << affordable.ilog2()).min(MOST_WARM_UP_CALLS).min(most_calls);
            if subject.round_calls == 1 {
                subject.starts_warm = self.repeat_until_steady(subject)? == 1;
            } else {
                subject.warm_up_calls += 1;
                self.warm_up(subject)?;
            }
        } else if subject.starts_warm && in_full {
            self.run(subject, 0, 1)?;
        } else {
            self.warm_up(subject)?;
        }

        let mut taken = 0;
        loop {
            subject.recorder.record(&self.batch);
            self.observer
                .sampled(subject.benchmark, &self.batch)
                .map_err(HarnessError::Observer)?;
            taken += self.batch.calls;
            if subject.launches == 0
                && taken.is_power_of_two()
                && subject.fills_a_launch(self.source.now() - started)
            {
                subject.first_calls = taken;
            }
            if taken == subject.calls_now() {
                break;
            }
            let wanted = if subject.launches == 0 { taken } else { subject.calls_now() - taken };
            self.run(subject, taken, wanted.min(most_calls))?;
        }

        let (cycles, seconds) = subject.recorder.elapsed();
        subject.note_clock((cycles - cycles_before) as f64 / (seconds - seconds_before));
        subject.spent += self.source.now() - started;
        let launches = subject.launches + 1;
        let may_differ = self.source.launches_may_differ();
        subject.stopped =
            subject.reason_to_stop(launches, subject.noise_within_turns().filter(|_| may_differ));
        if launches == TURNS as u64
            && !subject.is_done()
            && taken == 1
            && may_differ
            && subject.is_within_what_caches_do()
        {
            let noise = self.probe(subject)?;
            subject.stopped = subject.reason_to_stop(launches, noise);
        }
        subject.launches = launches;
        Ok(())
    }

    /// Makes calls of this launch, from the one after the first `skipped`.
    fn run(&mut self, subject: &Subject, skipped: u32, calls: u32) -> Result<(), Halt> {
        self.source.run(subject.benchmark, subject.call_index(skipped), calls, &mut self.batch)
    }

    /// The noise within a launch that has had only one call, from up to two more. Those would tip
    /// the balance between the launches, so they do not count as samples.
    fn probe(&mut self, subject: &mut Subject) -> Result<Option<f64>, Halt> {
        let mut moments = subject.recorder.turn(TURNS - 1);
        let (mut last, mut only_fell) = (moments.mean, true);
        for skipped in [1, 2] {
            self.run(subject, skipped, 1)?;
            subject.warm_up_calls += 1;
            only_fell &= self.batch.mean() <= last;
            last = self.batch.mean();
            moments.add(last, 1);
            // Noise would hardly give the same whole number twice.
            if moments.squares < 0.5 {
                break;
            }
        }
        // A cost that only falls is a cache still gaining lines, which no sampling cures.
        Ok(if only_fell {
            Some(0.0)
        } else {
            moments.estimate().map(|estimate| estimate.standard_deviation())
        })
    }

    fn warm_up(&mut self, subject: &mut Subject) -> Result<(), Halt> {
        self.run(subject, 0, subject.round_calls)?;
        self.repeat_until_steady(subject).map(drop)
    }

    /// Repeats the last batch's calls until they cost the same twice running, and returns how
    /// many times. The last round is left in the batch, where it counts as samples.
    fn repeat_until_steady(&mut self, subject: &mut Subject) -> Result<u32, Halt> {
        let started = self.source.now();
        let (mut rounds, mut rounds_to_hold) = (0, 1);
        while rounds_to_hold > 0 && rounds < MOST_WARM_UP_ROUNDS {
            let before = self.batch.mean();
            subject.warm_up_calls += u64::from(subject.round_calls);
            self.run(subject, 0, subject.round_calls)?;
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
