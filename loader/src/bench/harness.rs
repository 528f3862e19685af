//! The host's end of harness/sampling.h.
//!
//! A launch stays on the device and takes orders, so that one wave runs benchmark after
//! benchmark as under upstream's harness. That matters on NVIDIA: each launch takes the next
//! warp slot and so another stack, while the L1 cache holds on to the last one, which moves
//! some means by a fifth. For the same reason a launch starts with the cache emptied.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use super::batch::Batch;
use super::catalog::{Benchmark, LIST, MAX_BENCHMARKS};
use super::sampler::Source;
use crate::device::{Grid, SharedMemory, Unit};
use crate::image::Vendor;
use crate::program::{Halt, Program};
use crate::results::TURNS;

pub const KERNEL_PREFIX: &str = "__gpu_loader_";
pub const SAMPLE: &str = "__gpu_loader_sample_v1";

/// What harness/stopwatch.h stores for a call that the cycle counter is too narrow for.
const TOO_LONG: u64 = 1 << 63;

const MAX_THREADS: u64 = 1 << 24;

/// The shared block is an order, a receipt for each block, then the samples.
const ORDER_WORDS: usize = 8;
const RECEIPT_WORDS: usize = 5;
/// Room for sixteen calls of the whole grid, within these bounds, but always for one.
const SAMPLE_WORDS: [usize; 2] = [1 << 16, 1 << 22];

/// Asking for this much shared memory makes an NVIDIA SM repartition its L1 cache,
/// which empties it. It is the most that any GPU grants without being asked first.
const EVICTING_SHARED_BYTES: u32 = 48 << 10;
/// Half of what ROCr gives a die's stacks. Past that it runs fewer waves at once, unasked.
const RESIDENT_AMD_STACK_BYTES: u64 = 2 << 30;
/// Most batches take less, and sleeping would add to each.
const SPIN: Duration = Duration::from_millis(20);

/// What a wave's instruction costs the budget on the emulator. It is near the real cost, but
/// fixed, so that every run on every host takes the same samples.
const NANOS_PER_INSTRUCTION: u64 = 20;

#[derive(Debug, thiserror::Error)]
pub enum HarnessError {
    #[error("the image was built with the harness of another version of gpu-loader")]
    OtherVersion,
    #[error("the image has {0} benchmarks, more than the limit of {MAX_BENCHMARKS}")]
    TooManyBenchmarks(u32),
    #[error("a grid of {0} threads is more than the limit of {MAX_THREADS} for a benchmark")]
    TooManyThreads(u64),
    #[error("the image's list of benchmarks is damaged")]
    DamagedList,
    #[error("{0} asks for 0 threads")]
    NoThreads(String),
    #[error("the kernel ended without delivering its samples")]
    EndedEarly,
    #[error("a call is too long for this GPU's cycle counter, which has 20 bits")]
    TooLong,
    #[error("another program is using the GPU, and its time would count as the benchmark's")]
    GpuShared,
    #[error("cannot save the raw samples: {0}")]
    Observer(std::io::Error),
}

impl From<HarnessError> for Halt {
    fn from(error: HarnessError) -> Self {
        Self::Other(Box::new(error))
    }
}

#[derive(Default)]
struct Order {
    benchmark: u32,
    threads: u32,
    first_call: u32,
    warm_ups: u32,
    calls: u32,
    last: bool,
}

/// Blocks that wait for their next order must all fit on the device at once.
fn can_stay_resident(program: &Program, grid: Grid) -> bool {
    let Program { device, image, stack_bytes, .. } = program;
    let stacks = grid.thread_count() * u64::from(image.largest_stack(*stack_bytes));
    let stacks_fit = image.target.vendor != Vendor::Amd || stacks <= RESIDENT_AMD_STACK_BYTES;
    grid.block_count() <= device.info().multiprocessors.into() && stacks_fit
}

pub struct Harness<'p, 'a> {
    program: &'p mut Program<'a>,
    grid: Grid,
    blocks: usize,
    stays_resident: bool,
    shared: Arc<dyn SharedMemory>,
    scratch: u64,
    sample_words: usize,
    sequence: u64,
    running: bool,
    turn: u64,
    /// The time by instructions, on a device that counts those.
    emulated_time: Option<Instant>,
}

impl<'p, 'a> Harness<'p, 'a> {
    /// What can be refused before any kernel runs.
    pub fn check(program: &Program, grid: Grid) -> Result<(), Halt> {
        if [LIST, SAMPLE].iter().any(|name| program.image.kernel(name).is_err()) {
            return Err(HarnessError::OtherVersion.into());
        }
        program.check_grid(SAMPLE, grid)?;
        match grid.thread_count() {
            ..=MAX_THREADS => Ok(()),
            threads => Err(HarnessError::TooManyThreads(threads).into()),
        }
    }

    pub fn new(program: &'p mut Program<'a>, grid: Grid) -> Result<Self, Halt> {
        let blocks = grid.block_count() as usize;
        let threads = grid.thread_count() as usize;
        let sample_words = (16 * threads).clamp(SAMPLE_WORDS[0], SAMPLE_WORDS[1]).max(threads);
        let shared = program.share(8 * (ORDER_WORDS + RECEIPT_WORDS * blocks + sample_words))?;
        let scratch = program.allocate(8 * sample_words)?;
        let emulated_time = (program.device.info().unit == Unit::Instructions).then(Instant::now);
        Ok(Self {
            stays_resident: can_stay_resident(program, grid),
            program,
            grid,
            blocks,
            shared,
            scratch,
            sample_words,
            sequence: 0,
            running: false,
            turn: 0,
            emulated_time,
        })
    }

    fn post(&mut self, order: Order) {
        let Order { benchmark, threads, first_call, warm_ups, calls, last } = order;
        let words = self.shared.words();
        for (word, value) in words[1..].iter().zip([
            benchmark,
            threads,
            first_call,
            TURNS as u32,
            warm_ups,
            calls,
            last.into(),
        ]) {
            word.store(value.into(), Relaxed);
        }
        self.sequence += 1;
        words[0].store(self.sequence, Release);
    }

    /// Starts the kernel on the order just posted.
    fn launch(&mut self, grid: Grid, shared_bytes: u32) -> Result<(), Halt> {
        let order = self.shared.address();
        let receipts = order + 8 * ORDER_WORDS as u64;
        let samples = receipts + 8 * (RECEIPT_WORDS * self.blocks) as u64;
        let values = [order, self.sequence, receipts, self.scratch, samples];
        let mut launch = self.program.launch(SAMPLE, grid, &values)?;
        launch.shared_bytes = shared_bytes.saturating_sub(launch.kernel.shared_bytes);
        self.program.start(launch);
        Ok(())
    }

    /// The median time to launch a kernel that does nothing, and see it end.
    pub fn launch_latency(&mut self) -> Result<Duration, Halt> {
        self.post(Order::default());
        let mut times = [Duration::ZERO; 51];
        for time in &mut times {
            let started = Instant::now();
            self.launch(Grid::ONE_THREAD, 0)?;
            self.program.join()?;
            *time = started.elapsed();
        }
        Ok(*times.select_nth_unstable(25).1)
    }

    /// Makes what ran before not count: empties the caches, over again until the next launch
    /// will get the warp slot of this turn.
    fn prepare_launch(&mut self) -> Result<(), Halt> {
        self.post(Order::default());
        // Counting down suits the usual block of two waves, which then needs no padding.
        let slot = (TURNS as u64 - self.turn) % TURNS as u64;
        let blocks = self.program.device.info().multiprocessors.min(self.blocks as u32);
        for _ in 0..TURNS {
            self.launch(Grid::linear(blocks, 1), EVICTING_SHARED_BYTES)?;
            self.program.join()?;
            let next_slot = self.shared.words()[ORDER_WORDS + 4].load(Relaxed);
            if next_slot == slot || next_slot >= TURNS as u64 {
                break;
            }
        }
        Ok(())
    }
}

impl Source for Harness<'_, '_> {
    fn end_launch(&mut self) -> Result<(), Halt> {
        self.post(Order::default());
        (self.running, self.turn) = (false, (self.turn + 1) % TURNS as u64);
        self.program.join()
    }

    fn most_calls(&self, benchmark: &Benchmark) -> u32 {
        (self.sample_words / self.blocks / benchmark.threads.max(1) as usize) as u32
    }

    fn run(
        &mut self,
        benchmark: &Benchmark,
        first_call: u32,
        calls: u32,
        batch: &mut Batch,
    ) -> Result<(), Halt> {
        let Benchmark { index, threads, overhead, .. } = *benchmark;
        if threads == 0 {
            return Err(HarnessError::NoThreads(benchmark.name.clone()).into());
        }
        let last = !self.stays_resident;
        // A block that has just started is cold. One that has waited has cooled a little,
        // which shows only in calls short enough to come many to a batch.
        let warm_ups = u32::from(last || calls >= 4);
        if !self.running {
            self.prepare_launch()?;
        }
        self.post(Order { benchmark: index, threads, first_call, warm_ups, calls, last });
        if !self.running {
            self.launch(self.grid, 0)?;
        }
        self.running = !last;

        let (receipts, samples) =
            self.shared.words()[ORDER_WORDS..].split_at(RECEIPT_WORDS * self.blocks);
        let receipts = receipts.as_chunks::<RECEIPT_WORDS>().0;
        let delivered = || receipts.iter().all(|receipt| receipt[0].load(Acquire) == self.sequence);
        self.program.wait_until(SPIN, || !last && delivered())?;
        if !delivered() {
            return Err(HarnessError::EndedEarly.into());
        }

        (batch.first_call, batch.calls, batch.threads) = (first_call, calls, threads);
        batch.multiprocessors.clear();
        batch
            .multiprocessors
            .extend(receipts.iter().map(|receipt| receipt[1].load(Relaxed) as u32));
        batch.samples.clear();
        let samples = &samples[..self.blocks * calls as usize * threads as usize];
        if samples.iter().any(|word| word.load(Relaxed) == TOO_LONG) {
            return Err(HarnessError::TooLong.into());
        }
        batch
            .samples
            .extend(samples.iter().map(|word| word.load(Relaxed).saturating_sub(overhead)));
        batch.elapsed_cycles = receipts[0][2].load(Relaxed);
        if let Some(time) = &mut self.emulated_time {
            let waves =
                self.blocks as u64 * u64::from(threads.div_ceil(self.program.image.target.lanes));
            let nanos = batch.elapsed_cycles.saturating_mul(waves * NANOS_PER_INSTRUCTION);
            *time += Duration::from_nanos(nanos);
        } else {
            let ticks = receipts[0][3].load(Relaxed);
            batch.elapsed_seconds =
                ticks as f64 / self.program.device.info().steady_clock_hz as f64;
        }
        Ok(())
    }

    fn launches_may_differ(&self) -> bool {
        self.emulated_time.is_none()
    }

    fn now(&self) -> Instant {
        self.emulated_time.unwrap_or_else(Instant::now)
    }
}
