//! A stand-in for a device, whose samples come from a formula.

use gpu_loader::bench::{self, Batch, Benchmark, Source, Unobserved};
use gpu_loader::device::Unit;
use gpu_loader::program::Halt;
use gpu_loader::results::{DeviceRecord, ImageRecord, Row, Run, Settings, Stopping};

pub const DEFAULTS: Stopping =
    Stopping { precision_percent: 1.0, budget_seconds: 60.0, min_samples: 0 };

/// Where and when a sample is taken.
#[derive(Clone, Copy)]
pub struct Place {
    pub benchmark: u32,
    pub launch: u64,
    /// How many calls this launch has made of this benchmark before.
    pub age: u64,
    pub call: u64,
    pub block: u64,
    pub thread: u64,
}

pub struct Synthetic<F> {
    pub formula: F,
    pub blocks: u64,
    /// What each call takes, with all that is not timed.
    pub call_cycles: u64,
    pub fails_in_launch: Option<u64>,
    /// By benchmark and launch.
    pub clock_hz: fn(u32, u64) -> f64,
    launch: u64,
    latest: (u32, u64),
}

impl<F: FnMut(Place) -> u64> Synthetic<F> {
    pub fn new(call_cycles: u64, formula: F) -> Self {
        Self {
            formula,
            blocks: 1,
            call_cycles,
            fails_in_launch: None,
            clock_hz: |_, _| 2e9,
            launch: 0,
            latest: (0, 0),
        }
    }

    pub fn sample(&mut self, names: &[&str], stopping: &Stopping) -> (Vec<Row>, Result<(), Halt>) {
        let benchmark = |(index, name): (u32, &&str)| Benchmark {
            index,
            suite: "Suite".into(),
            name: name.to_string(),
            threads: 32,
            overhead: 0,
        };
        let benchmarks: Vec<_> = (0..).zip(names).map(benchmark).collect();
        let sampled = bench::sample(self, &benchmarks, stopping, &mut Unobserved);
        (sampled.rows, sampled.result)
    }

    pub fn row(&mut self, stopping: &Stopping) -> Row {
        self.sample(&["Row"], stopping).0.remove(0)
    }

    pub fn measure(&mut self, names: &[&str]) -> Run {
        run_of(self.sample(names, &DEFAULTS).0)
    }
}

impl<F: FnMut(Place) -> u64> Source for Synthetic<F> {
    fn most_calls(&self, _: &Benchmark) -> u32 {
        100
    }

    fn run(
        &mut self,
        benchmark: &Benchmark,
        first_call: u32,
        calls: u32,
        batch: &mut Batch,
    ) -> Result<(), Halt> {
        if self.fails_in_launch == Some(self.launch) {
            return Err(Halt::Interrupted);
        }
        assert!(calls <= 100);
        let age = if self.latest.0 == benchmark.index { self.latest.1 } else { 0 };
        self.latest = (benchmark.index, age + u64::from(calls));
        let mut samples = Vec::new();
        for (block, call) in
            (0..self.blocks).flat_map(|block| (0..calls.into()).map(move |call| (block, call)))
        {
            let (age, call) = (age + call, u64::from(first_call) + 4 * call);
            let place = |thread| Place {
                benchmark: benchmark.index,
                launch: self.launch,
                age,
                call,
                block,
                thread,
            };
            samples.extend((0..benchmark.threads.into()).map(place).map(&mut self.formula));
        }
        let elapsed_cycles = self.call_cycles * u64::from(calls);
        *batch = Batch {
            first_call,
            calls,
            threads: benchmark.threads,
            multiprocessors: (0..self.blocks as u32).map(|block| block % 2).collect(),
            samples,
            elapsed_cycles,
            elapsed_seconds: elapsed_cycles as f64 / (self.clock_hz)(benchmark.index, self.launch),
        };
        Ok(())
    }

    fn end_launch(&mut self) -> Result<(), Halt> {
        (self.launch, self.latest) = (self.launch + 1, (0, 0));
        Ok(())
    }
}

/// A number below `bound` that depends only on the seeds.
pub fn noise(bound: u64, seeds: [u64; 2]) -> u64 {
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(seeds[0]).u64(..) ^ seeds[1]).u64(..bound)
}

pub fn run_of(rows: Vec<Row>) -> Run {
    Run {
        loader: "0.0.0".into(),
        started: "2027-01-01T00:00:00Z".into(),
        image: ImageRecord {
            path: "image".into(),
            sha256: "00".into(),
            target: "sm_90".into(),
            lanes: 32,
        },
        device: DeviceRecord {
            name: "Synthetic".into(),
            architecture: "sm_90".into(),
            card: "0".into(),
            driver: "none".into(),
            multiprocessors: 2,
        },
        unit: Unit::Cycles,
        settings: Settings {
            threads: [32, 1, 1],
            blocks: [1; 3],
            stack_bytes: 0,
            fixed_addresses: Some(true),
            earlier_stacks: Some(Vec::new()),
            pairs: Vec::new(),
            filter: None,
            stopping: Some(DEFAULTS),
        },
        error: None,
        invalid: Vec::new(),
        steady_clock: None,
        rows,
    }
}
