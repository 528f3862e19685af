//! Checking a device's clocks against known waits, through the path that samples take.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::harness::{Harness, HarnessError};
use super::sampler::{Sampled, Source, sample};
use super::{Batch, Benchmark, Unobserved, catalog, fitness};
use crate::device::{Device, DeviceError, Grid, Unit};
use crate::image::Image;
use crate::program::{self, Halt, Options, Outcome, Program};
use crate::results::{Row, Stopping};
use crate::rpc::Surroundings;

/// harness/calibration.cpp, by the start of the architecture's name.
const CODE: [(&str, &[u8]); 6] = [
    ("sm_", include_bytes!("../../calibration/nvptx.ptx")),
    ("gfx90a", include_bytes!("../../calibration/gfx90a.co")),
    ("gfx942", include_bytes!("../../calibration/gfx942.co")),
    ("gfx1030", include_bytes!("../../calibration/gfx1030.co")),
    ("gfx1100", include_bytes!("../../calibration/gfx1100.co")),
    ("gfx1201", include_bytes!("../../calibration/gfx1201.co")),
];

const STOPPING: Stopping =
    Stopping { precision_percent: 0.1, budget_seconds: 0.25, min_samples: 16 };
const COUNTER_WAITS: [u64; 2] = [100_000, 3_000_000];
const STEADY_WAITS: [Duration; 2] = [Duration::from_millis(1), Duration::from_millis(10)];
/// The host's clock times the difference between these two, in which the latency cancels.
/// Both end while the host is still spinning for them.
const HOST_TIMED_WAITS: [Duration; 2] = [Duration::from_millis(1), Duration::from_millis(17)];
pub const TOLERANCE_PERCENT: f64 = 1.0;

#[derive(Debug, Serialize)]
pub struct Clock {
    /// By the host's clock.
    pub measured_mhz: f64,
    /// The least step seen, in its own counts.
    pub resolution: u64,
    /// In counts of the cycle counter.
    pub read_cost: u64,
}

#[derive(Debug, Serialize)]
pub struct KnownWait {
    pub clock: &'static str,
    /// Both in counts of the cycle counter.
    pub expected: f64,
    pub measured: f64,
}

impl KnownWait {
    pub fn error_percent(&self) -> f64 {
        100.0 * (self.measured / self.expected - 1.0)
    }
}

#[derive(Debug, Serialize)]
pub struct Calibration {
    pub cycle_counter: Clock,
    pub steady_clock: Clock,
    pub launch_microseconds: f64,
    pub waits: Vec<KnownWait>,
}

pub fn image_for(device: &dyn Device) -> Result<Image, Halt> {
    let architecture = &device.info().architecture;
    let (_, code) =
        CODE.iter().find(|(start, _)| architecture.starts_with(start)).ok_or_else(|| {
            DeviceError::Driver(format!("there is no calibration program for {architecture}"))
        })?;
    Ok(Image::parse(device.finish_compiling(code)?)?)
}

/// `image` is from [`image_for`].
pub fn calibrate(
    device: &Arc<dyn Device>,
    image: &Image,
    options: &Options,
    surroundings: Surroundings,
) -> (Option<Calibration>, Outcome) {
    let mut calibration = None;
    let outcome = program::drive(device, image, options, surroundings, |program| {
        fitness::check_alone(program)?;
        let probes = catalog::list(program, Grid::ONE_THREAD)?;
        let probes = probes.try_into().map_err(|_| HarnessError::DamagedList)?;
        calibration = Some(Calibrator::new(program)?.run(probes)?);
        Ok(0)
    });
    (calibration, outcome)
}

struct Calibrator<'p, 'a> {
    device: &'a Arc<dyn Device>,
    harness: Harness<'p, 'a>,
    wait_address: u64,
}

impl<'p, 'a> Calibrator<'p, 'a> {
    fn new(program: &'p mut Program<'a>) -> Result<Self, Halt> {
        let (device, wait_address) = (program.device, program.symbol("__gpu_loader_wait")?);
        Ok(Self { device, harness: Harness::new(program, Grid::ONE_THREAD)?, wait_address })
    }

    fn run(mut self, probes: [Benchmark; 6]) -> Result<Calibration, Halt> {
        let [cycle_read, cycle_step, steady_read, steady_step, wait_cycles, wait_ticks] = &probes;
        let info = self.device.info();

        let [short, long] = HOST_TIMED_WAITS.map(|wait| info.ticks(wait));
        // The first also wakes the device from its idle clock rate.
        self.host_timed(wait_ticks, long)?;
        let (short_seconds, short_cycles) = self.host_timed(wait_ticks, short)?;
        let (long_seconds, long_cycles) = self.host_timed(wait_ticks, long)?;
        let seconds = long_seconds - short_seconds;
        let cycle_hz = (long_cycles - short_cycles) / seconds;

        let mut waits = Vec::new();
        for cycles in COUNTER_WAITS {
            let measured = self.sample(wait_cycles, cycles)?.mean;
            waits.push(KnownWait { clock: "cycle counter", expected: cycles as f64, measured });
        }
        // Instructions take no fixed time, so there the two clocks say nothing of each other.
        for wait in STEADY_WAITS.into_iter().filter(|_| info.unit == Unit::Cycles) {
            let measured = self.sample(wait_ticks, info.ticks(wait))?.mean;
            waits.push(KnownWait {
                clock: "steady clock",
                expected: wait.as_secs_f64() * cycle_hz,
                measured,
            });
        }

        let read_cost = self.sample(cycle_read, 0)?.min;
        let spans = self
            .sample(cycle_step, 0)?
            .samples
            .map(|samples| samples.histogram.0)
            .unwrap_or_default();
        let resolution =
            spans.iter().map(|&(span, _)| span).fold(read_cost, greatest_common_divisor);
        Ok(Calibration {
            cycle_counter: Clock { measured_mhz: cycle_hz / 1e6, resolution, read_cost },
            steady_clock: Clock {
                measured_mhz: (long - short) as f64 / seconds / 1e6,
                resolution: self.sample(steady_step, 0)?.min,
                read_cost: self.sample(steady_read, 0)?.min.saturating_sub(read_cost),
            },
            launch_microseconds: self.harness.launch_latency()?.as_secs_f64() * 1e6,
            waits,
        })
    }

    fn sample(&mut self, probe: &Benchmark, wait: u64) -> Result<Row, Halt> {
        self.device.write(self.wait_address, &wait.to_le_bytes())?;
        let Sampled { mut rows, result, .. } =
            sample(&mut self.harness, std::slice::from_ref(probe), &STOPPING, &mut Unobserved);
        result.and_then(|()| Ok(rows.pop().ok_or(HarnessError::TooLong)?))
    }

    /// The host's seconds and the device's cycles for the least disturbed of a few waits.
    fn host_timed(&mut self, probe: &Benchmark, wait: u64) -> Result<(f64, f64), Halt> {
        self.device.write(self.wait_address, &wait.to_le_bytes())?;
        let (mut batch, mut best) = (Batch::default(), (f64::INFINITY, 0.0));
        for _ in 0..5 {
            let started = Instant::now();
            self.harness.run(probe, 0, 1, &mut batch)?;
            let seconds = started.elapsed().as_secs_f64();
            if seconds < best.0 {
                best = (seconds, batch.mean());
            }
        }
        self.harness.end_launch().map(|()| best)
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
