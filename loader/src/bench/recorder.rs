//! Folding batches into a row, in memory that does not grow with their number.

use std::collections::BTreeMap;

use super::harness::{Batch, Benchmark};
use crate::results::{Histogram, Row, Samples, Series, Stopped, Tally};

pub struct Recorder<'a> {
    benchmark: &'a Benchmark,
    histogram: hdrhistogram::Histogram<u64>,
    series: Series,
    all: Tally,
    by_thread: Vec<Tally>,
    by_multiprocessor: BTreeMap<u32, Tally>,
    /// Squares are taken about the first sample, so that a small spread survives rounding.
    origin: Option<f64>,
    squares: f64,
    elapsed_cycles: u64,
    elapsed_seconds: f64,
}

impl<'a> Recorder<'a> {
    pub fn new(benchmark: &'a Benchmark) -> Self {
        Self {
            benchmark,
            histogram: Histogram::recorder(),
            series: Series::default(),
            all: Tally::EMPTY,
            by_thread: vec![Tally::EMPTY; benchmark.threads as usize],
            by_multiprocessor: BTreeMap::new(),
            origin: None,
            squares: 0.0,
            elapsed_cycles: 0,
            elapsed_seconds: 0.0,
        }
    }

    pub fn record(&mut self, batch: &Batch) {
        let origin = *self.origin.get_or_insert(batch.samples[0] as f64);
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
                self.squares += (run[0] as f64 - origin).powi(2) * run.len() as f64;
            }
            by_call[call].add(tally);
            let multiprocessor = batch.multiprocessors[block];
            self.by_multiprocessor.entry(multiprocessor).or_insert(Tally::EMPTY).add(tally);
        }
        for call in by_call {
            self.series.push(call.mean());
            self.all.add(call);
        }
        self.elapsed_cycles = self.elapsed_cycles.saturating_add(batch.elapsed_cycles);
        self.elapsed_seconds += batch.elapsed_seconds;
    }

    pub fn calls(&self) -> u64 {
        self.series.calls()
    }

    pub fn count(&self) -> u64 {
        self.all.count
    }

    pub fn elapsed_cycles(&self) -> u64 {
        self.elapsed_cycles
    }

    pub fn series(&self) -> &Series {
        &self.series
    }

    pub fn into_row(self, calls_per_launch: u64, stopped: Stopped, warm_up_calls: u64) -> Row {
        let Tally { count, sum, min, max } = self.all;
        let mean = self.all.mean();
        let variance = self.squares / count as f64 - (mean - self.origin.unwrap_or(mean)).powi(2);
        let clock_mhz = self.elapsed_cycles as f64 / self.elapsed_seconds / 1e6;
        Row {
            suite: self.benchmark.suite.clone(),
            name: self.benchmark.name.clone(),
            threads: self.benchmark.threads,
            count,
            mean,
            stddev: variance.max(0.0).sqrt(),
            min,
            max,
            samples: Some(Samples {
                sum,
                margin: self.series.estimate(calls_per_launch).map(|estimate| estimate.margin()),
                stopped,
                calls_per_launch,
                warm_up_calls,
                overhead: self.benchmark.overhead,
                clock_mhz: clock_mhz.is_finite().then_some(clock_mhz),
                series: self.series,
                histogram: Histogram::from(&self.histogram),
                by_thread: self.by_thread,
                by_multiprocessor: self.by_multiprocessor.into_iter().collect(),
            }),
            summary: None,
        }
    }
}
