//! What a measurement found, and the file that keeps it. docs/results.md describes
//! every field.

mod file;
mod histogram;
mod key;
mod replicates;
pub mod statistics;

use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use file::{FormatError, Results};
pub use histogram::{Histogram, Tally};
pub use key::{RowKey, full_name};
pub use replicates::{Replicates, SERIES, call_index};

use crate::device::{DeviceInfo, Unit};
use crate::image::Image;

/// One image, measured once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub loader: String,
    #[serde(default)]
    pub method: Method,
    pub started: String,
    pub image: ImageRecord,
    pub device: DeviceRecord,
    pub unit: Unit,
    pub settings: Settings,
    /// Why the run ended early. The rows that it finished are kept.
    pub error: Option<String>,
    pub rows: Vec<Row>,
    /// The benchmarks that have no row because they could not be timed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub invalid: Vec<Invalid>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steady_clock: Option<ClockCheck>,
}

impl Run {
    /// A run that starts now, and has no rows yet.
    pub fn begin(path: &Path, image: &Image, device: &DeviceInfo, settings: Settings) -> Self {
        let DeviceInfo { name, architecture, card, driver, multiprocessors, unit, .. } =
            device.clone();
        let hash = Sha256::digest(image.bytes());
        Self {
            loader: env!("CARGO_PKG_VERSION").into(),
            method: Method::WholeChip,
            started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            image: ImageRecord {
                path: path.to_string_lossy().into(),
                sha256: hash.iter().map(|byte| format!("{byte:02x}")).collect(),
                target: image.target.to_string(),
                lanes: image.target.lanes,
            },
            device: DeviceRecord { name, architecture, card, driver, multiprocessors },
            unit,
            settings,
            error: None,
            rows: Vec::new(),
            invalid: Vec::new(),
            steady_clock: None,
        }
    }
}

/// How a run's rows were sampled. On hardware the two give figures of different things.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// In one placement, after the row before. Files of version 1 hold this, and do not name it.
    #[default]
    OneMultiprocessor,
    WholeChip,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageRecord {
    pub path: String,
    pub sha256: String,
    pub target: String,
    pub lanes: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceRecord {
    pub name: String,
    pub architecture: String,
    /// Tells one card from another of the same model.
    pub card: String,
    pub driver: String,
    pub multiprocessors: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub threads: [u32; 3],
    pub blocks: [u32; 3],
    pub stack_bytes: u32,
    /// Only for [`Method::OneMultiprocessor`]: whether address randomisation was off.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixed_addresses: Option<bool>,
    /// Likewise: the stack sizes that the device had had before in that process.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier_stacks: Option<Vec<u32>>,
    /// As given to `--pair`.
    pub pairs: Vec<String>,
    pub filter: Option<String>,
    /// `None` for a stock image, which decides for itself when to stop.
    pub stopping: Option<Stopping>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invalid {
    pub suite: String,
    pub name: String,
    pub reason: String,
}

/// The steady clock's rate as the driver states it, and by an AMD dispatch's own timestamps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClockCheck {
    pub stated_hz: f64,
    pub measured_hz: f64,
}

impl ClockCheck {
    pub fn agrees(&self) -> bool {
        (self.measured_hz / self.stated_hz - 1.0).abs() <= 0.02
    }
}

/// When a benchmark has been sampled enough.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stopping {
    /// The widest 95% interval, either side of the mean, that counts as settled.
    pub precision_percent: f64,
    pub budget_seconds: f64,
    /// Taken whatever the budget.
    pub min_samples: u64,
}

/// One benchmark. It has either `samples` or `summary`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub suite: String,
    pub name: String,
    /// Those of each block that ran it.
    pub threads: u32,
    pub count: u64,
    pub mean: f64,
    pub stddev: f64,
    pub min: u64,
    pub max: u64,
    pub samples: Option<Samples>,
    pub summary: Option<Summary>,
}

impl Row {
    /// What a reader should know before trusting the mean. Usually nothing.
    pub fn warnings(&self) -> String {
        let Some(samples) = &self.samples else { return String::new() };
        let all = [samples.stopped.warning(), if samples.clock_moved { "clock moved" } else { "" }];
        all.into_iter().filter(|warning| !warning.is_empty()).collect::<Vec<_>>().join("; ")
    }

    /// The least value that `percent` of the samples do not exceed, if there are calls enough to
    /// tell: with fewer, the true percentile lies above them all more than one time in 40.
    pub fn percentile(&self, percent: f64) -> Option<u64> {
        let samples = self.samples.as_ref()?;
        let is_supported = (percent / 100.0).powf(samples.calls as f64) <= 0.025;
        Some(samples.histogram.percentile(percent).filter(|_| is_supported)?.max(self.min))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    pub sum: u128,
    /// Half the mean's 95% interval. `None` after a single replicate.
    pub margin: Option<f64>,
    pub stopped: Stopped,
    /// Each has inputs of its own, and gives a sample for every thread of the grid.
    pub calls: u64,
    pub launches: u64,
    pub warm_up_calls: u64,
    /// How many copies of the grid ran at a time.
    #[serde(default = "one")]
    pub at_once: u32,
    /// How many loadings of the image the row ran in.
    #[serde(default = "one")]
    pub placements: u64,
    /// What was taken off each sample for reading the clock, as LLVM 21 and older do.
    pub overhead: u64,
    /// Cycles over steady time while the row ran.
    pub clock_mhz: Option<f64>,
    /// Whether that was more than 3% from the image's usual rate in any replicate.
    pub clock_moved: bool,
    #[serde(alias = "turns")]
    pub replicates: Replicates,
    pub histogram: Histogram,
    /// By a thread's number in its block.
    pub by_thread: Vec<Tally>,
    pub by_multiprocessor: Vec<(u32, Tally)>,
}

fn one<T: From<u8>>() -> T {
    1.into()
}

/// Why sampling ended. Only the first means that the mean is as precise as was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stopped {
    Settled,
    /// Only for [`Method::OneMultiprocessor`]: each launch was steady, but at its own level.
    LaunchesDiffer,
    OutOfTime,
    /// By a fault, a timeout or a signal.
    CutShort,
}

impl Stopped {
    pub fn warning(self) -> &'static str {
        match self {
            Self::Settled => "",
            Self::LaunchesDiffer => "did not settle: launches differ",
            Self::OutOfTime => "did not settle: out of time",
            Self::CutShort => "did not settle: cut short",
        }
    }
}

/// What only a stock image's table says. Such a row has no histogram.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub table: TableLayout,
    /// As printed.
    pub iterations: u64,
    pub iterations_are: Iterations,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TableLayout {
    #[serde(rename = "llvm-19")]
    Llvm19,
    #[serde(rename = "llvm-20")]
    Llvm20,
    #[serde(rename = "llvm-22")]
    Llvm22,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Iterations {
    PerThread,
    Total,
}
