//! The first form, `bench`, and the options that commands share.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, CommandFactory, Parser};
use gpu_loader::bench::Plan;
use gpu_loader::compare::Pairing;
use gpu_loader::device::Selector;
use gpu_loader::results::Stopping;
use regex::Regex;

use super::ending::Failure;
use super::grid_options::GridOptions;
use super::llvm_syntax;

/// Runs a GPU program built against LLVM libc. A benchmark built with GpuLoader.cmake is
/// measured.
#[derive(Parser)]
#[command(name = "gpu-loader", version, args_override_self = true, arg_required_else_help = true)]
#[command(override_usage = "gpu-loader [OPTIONS] IMAGE [ARG...]\n       gpu-loader COMMAND ...")]
#[command(after_help = super::commands_help())]
pub struct RunArguments {
    /// The image, or - for stdin, and then the program's own arguments
    #[arg(value_name = "IMAGE [ARG]", required = true, trailing_var_arg = true)]
    pub program: Vec<OsString>,

    /// Run this kernel, which takes no arguments, instead of main; may be repeated
    #[arg(long, value_name = "NAME")]
    pub kernel: Vec<String>,

    #[command(flatten)]
    pub launch: LaunchOptions,

    #[command(flatten)]
    pub measure: MeasureOptions,
}

/// Measures the benchmarks of many images in one process.
#[derive(Parser)]
#[command(name = "gpu-loader bench", version, args_override_self = true)]
pub struct BenchArguments {
    /// Each runs on the grid of its LOADER_ARGS, or a stock one on 64 threads, unless one is given
    #[arg(value_name = "IMAGE", required = true)]
    pub images: Vec<PathBuf>,

    #[command(flatten)]
    pub launch: LaunchOptions,

    #[command(flatten)]
    pub measure: MeasureOptions,
}

#[derive(Args, Clone, Copy)]
pub struct DeviceOption {
    /// auto for the first GPU that can run the image, a GPU's number, or emulator for a gfx942 on the CPU
    #[arg(
        long = "device",
        env = "GPU_LOADER_DEVICE",
        value_name = "auto|N|emulator",
        default_value = "auto"
    )]
    pub selector: Selector,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Launch")]
pub struct LaunchOptions {
    #[command(flatten)]
    pub grid: GridOptions,

    #[command(flatten)]
    pub device: DeviceOption,

    /// End a program that takes longer, with status 124; 0 for no limit
    #[arg(long, env = "GPU_LOADER_TIMEOUT", value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,

    /// Each thread's stack, for a program that recurses; K and M are allowed
    #[arg(long, env = "GPU_LOADER_STACK_SIZE", value_name = "BYTES", value_parser = bytes::<u32>)]
    pub stack_size: Option<u32>,

    /// Leave the device open in a background process, so that the next launch is far quicker
    #[arg(long, env = "GPU_LOADER_KEEP_WARM", value_parser = clap::builder::BoolishValueParser::new())]
    pub keep_warm: bool,

    /// Print each kernel's register count as it starts
    #[arg(long)]
    pub print_resource_usage: bool,

    /// Wait for other loaders that were given this option
    #[arg(long)]
    pub no_parallelism: bool,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Benchmarks")]
pub struct MeasureOptions {
    #[command(flatten)]
    pub sampling: SamplingOptions,

    /// Print the benchmarks' names instead of measuring
    #[arg(long)]
    pub list: bool,

    /// Save the results here; - for stdout, in place of the tables
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,

    /// Save each image's results in this folder, named after the image
    #[arg(long, env = "GPU_LOADER_RESULTS_DIR", value_name = "FOLDER")]
    pub results_dir: Option<PathBuf>,

    /// Save every sample here, as CSV
    #[arg(long, value_name = "FILE")]
    pub raw_samples: Option<PathBuf>,

    /// Show each benchmark's full histogram
    #[arg(long, env = "GPU_LOADER_HISTOGRAM", value_parser = clap::builder::BoolishValueParser::new())]
    pub histogram: bool,

    /// Show each benchmark by thread and by multiprocessor
    #[arg(long, env = "GPU_LOADER_PER_THREAD", value_parser = clap::builder::BoolishValueParser::new())]
    pub per_thread: bool,

    /// Hold one benchmark against another, as is done for libc's and the vendor's. A * on each
    /// side stands for the same text
    #[arg(long, env = "GPU_LOADER_PAIR", value_name = "SUBJECT=REFERENCE", value_delimiter = ',')]
    pub pair: Vec<Pairing>,
}

impl MeasureOptions {
    pub fn only(sampling: SamplingOptions) -> Self {
        Self { sampling, ..Self::default() }
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Benchmarks")]
pub struct SamplingOptions {
    /// Only the benchmarks whose Name or Suite.Name this matches
    #[arg(long, env = "GPU_LOADER_FILTER", value_name = "REGEX")]
    pub filter: Option<Regex>,

    /// Sample until the mean's 95% interval is within this much of it
    #[arg(long, env = "GPU_LOADER_PRECISION", value_name = "PERCENT", default_value = "1", value_parser = percent)]
    pub precision: f64,

    /// The most time to spend on one benchmark
    #[arg(long, env = "GPU_LOADER_BUDGET", value_name = "SECONDS", default_value = "0.5", value_parser = seconds)]
    pub budget: Duration,

    /// Take at least this many samples of each benchmark, whatever the budget
    #[arg(long, env = "GPU_LOADER_MIN_SAMPLES", value_name = "N", default_value = "0")]
    pub min_samples: u64,

    /// Run at most this many copies of the grid at a time, even where more would change nothing
    #[arg(long, env = "GPU_LOADER_AT_ONCE", value_name = "N")]
    pub at_once: Option<NonZero<u32>>,
}

impl SamplingOptions {
    pub fn plan(&self) -> Plan {
        let Self { precision: precision_percent, budget, min_samples, .. } = *self;
        let stopping =
            Stopping { precision_percent, budget_seconds: budget.as_secs_f64(), min_samples };
        Plan { filter: self.filter.clone(), stopping: Some(stopping), at_once: self.at_once }
    }
}

pub fn first_form(words: Vec<OsString>) -> Result<RunArguments, Failure> {
    Ok(RunArguments::try_parse_from(llvm_syntax::normalise(words, &RunArguments::command())?)?)
}

pub fn grid_of_loader_args(text: &str) -> Result<GridOptions, Failure> {
    let words = ["gpu-loader"].into_iter().chain(text.split_whitespace()).chain(["IMAGE"]);
    Ok(first_form(words.map(OsString::from).collect())?.launch.grid)
}

pub fn bytes<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    let units = [("K", 10), ("KIB", 10), ("M", 20), ("MIB", 20), ("G", 30), ("GIB", 30), ("", 0)];
    let text = text.trim().to_ascii_uppercase();
    let in_unit = |(unit, shift)| Some((text.strip_suffix(unit)?.trim_end(), shift));
    let (number, shift) = units.into_iter().find_map(in_unit).unwrap_or_default();
    let bytes = llvm_syntax::integer(number)?.checked_mul(1 << shift);
    bytes.and_then(|bytes| bytes.try_into().ok()).ok_or("that is too large".into())
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let plain = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    plain
        .or_else(|| humantime::parse_duration(text).ok())
        .ok_or("expected seconds, such as 2.5".into())
}

pub fn percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok();
    percent
        .filter(|percent| (0.0..=100.0).contains(percent))
        .ok_or("expected 0 to 100, such as 0.5")
}
