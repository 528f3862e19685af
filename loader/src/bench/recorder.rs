//! Folding batches into a row, in memory that does not grow with their number.

use std::collections::BTreeMap;

use super::{Batch, Benchmark};
use crate::results::statistics::Moments;
use crate::results::{Histogram, Row, Samples, Stopped, TURNS, Tally, Turns};

pub struct Recorder<'a> {
    benchmark: &'a Benchmark,
    histogram: hdrhistogram::Histogram<u64>,
    turns: Turns,
    /// Of the means of each turn's calls.
    by_turn: [Moments; TURNS],
    all: Tally,
    by_thread: Vec<Tally>,
    by_multiprocessor: BTreeMap<u32, Tally>,
    spread: Moments,
    elapsed_cycles: u64,
    elapsed_seconds: f64,
}

impl<'a> Recorder<'a> {
    pub fn new(benchmark: &'a Benchmark) -> Self {
        Self {
            benchmark,
            histogram: Histogram::recorder(),
            turns: Turns::default(),
            by_turn: Default::default(),
            all: Tally::EMPTY,
            by_thread: vec![Tally::EMPTY; benchmark.threads as usize],
            by_multiprocessor: BTreeMap::new(),
            spread: Moments::default(),
            elapsed_cycles: 0,
            elapsed_seconds: 0.0,
        }
    }

    pub fn record(&mut self, batch: &Batch) {
        let mut by_call = vec![Tally::EMPTY; batch.calls as usize];
        for (block, call, samples) in batch.block_calls() {
            let mut tally = Tally::EMPTY;
            for (thread, &sample) in self.by_thread.iter_mut().zip(samples) {
                thread.add(Tally::of(sample));
                tally.add(Tally::of(sample));
            }
            // The lanes of a wave nearly always agree.
            for run in samples.chunk_by(u64::eq) {
                self.histogram.record_n(run[0], run.len() as u64).expect("it resizes to fit");
                self.spread.add(run[0] as f64, run.len() as u64);
            }
            by_call[call].add(tally);
            let multiprocessor = batch.multiprocessors[block];
            self.by_multiprocessor.entry(multiprocessor).or_insert(Tally::EMPTY).add(tally);
        }
        let turn = batch.first_call as usize % TURNS;
        self.turns.0.resize(self.turns.0.len().max(turn + 1), Vec::new());
        for call in by_call {
            self.all.add(call);
            self.by_turn[turn].add(call.mean(), 1);
            if self.by_turn[turn].count.is_power_of_two() {
                self.turns.0[turn].push(self.by_turn[turn].mean);
            }
        }
        self.elapsed_cycles = self.elapsed_cycles.saturating_add(batch.elapsed_cycles);
        self.elapsed_seconds += batch.elapsed_seconds;
    }

    pub fn calls(&self) -> u64 {
        self.by_turn.iter().map(|turn| turn.count).sum()
    }

    pub fn count(&self) -> u64 {
        self.all.count
    }

    pub fn turns(&self) -> &Turns {
        &self.turns
    }

    pub fn turn(&self, turn: usize) -> Moments {
        self.by_turn[turn]
    }

    /// Cycles and steady seconds so far.
    pub fn elapsed(&self) -> (u64, f64) {
        (self.elapsed_cycles, self.elapsed_seconds)
    }

    pub fn into_row(
        self,
        launches: u64,
        stopped: Stopped,
        warm_up_calls: u64,
        clock_moved: bool,
    ) -> Row {
        let Tally { count, sum, min, max } = self.all;
        let (mean, calls) = (self.all.mean(), self.calls());
        let clock_mhz = self.elapsed_cycles as f64 / self.elapsed_seconds / 1e6;
        Row {
            suite: self.benchmark.suite.clone(),
            name: self.benchmark.name.clone(),
            threads: self.benchmark.threads,
            count,
            mean,
            stddev: (self.spread.squares / count as f64).sqrt(),
            min,
            max,
            samples: Some(Samples {
                sum,
                margin: self.turns.estimate().map(|estimate| estimate.margin()),
                stopped,
                calls,
                launches,
                warm_up_calls,
                overhead: self.benchmark.overhead,
                clock_mhz: clock_mhz.is_finite().then_some(clock_mhz),
                clock_moved,
                turns: self.turns,
                histogram: Histogram::from(&self.histogram),
                by_thread: self.by_thread,
                by_multiprocessor: self.by_multiprocessor.into_iter().collect(),
            }),
            summary: None,
        }
    }
}
