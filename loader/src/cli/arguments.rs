//! What users type.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, CommandFactory, Parser};
use gpu_loader::device::{Grid, Selector};
use regex::Regex;

use super::ending::Failure;
use super::llvm_syntax;

const UPSTREAM_NAMES: [&str; 3] = ["amdhsa-loader", "nvptx-loader", "llvm-gpu-loader"];

pub enum Command {
    Run(RunArguments),
    Bench(BenchArguments),
}

/// Runs a GPU program built against LLVM libc. A benchmark built with GpuLoader.cmake is
/// measured.
#[derive(Parser)]
#[command(name = "gpu-loader", version, args_override_self = true, arg_required_else_help = true)]
#[command(override_usage = "gpu-loader [OPTIONS] IMAGE [ARG...]\n       gpu-loader COMMAND ...")]
#[command(after_help = "Commands, each with its own --help:\n  \
    bench      Measure many images in one process")]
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

#[derive(Args, Clone, Copy, Default)]
pub struct GridOptions {
    /// Threads in each block [default: 1]
    #[arg(long = "threads", visible_alias = "threads-x", value_name = "N", value_parser = count)]
    threads_x: Option<u32>,
    /// The same, in the y dimension
    #[arg(long, value_name = "N", value_parser = count)]
    threads_y: Option<u32>,
    /// The same, in the z dimension
    #[arg(long, value_name = "N", value_parser = count)]
    threads_z: Option<u32>,
    /// Blocks in the grid [default: 1]
    #[arg(long = "blocks", visible_alias = "blocks-x", value_name = "N", value_parser = count)]
    blocks_x: Option<u32>,
    /// The same, in the y dimension
    #[arg(long, value_name = "N", value_parser = count)]
    blocks_y: Option<u32>,
    /// The same, in the z dimension
    #[arg(long, value_name = "N", value_parser = count)]
    blocks_z: Option<u32>,
}

impl GridOptions {
    /// The block's shape and the grid's each come from here if any part of it was given.
    pub fn or(self, default: Grid) -> Grid {
        let shape = |given: [Option<u32>; 3], default| {
            if given == [None; 3] { default } else { given.map(|count| count.unwrap_or(1)) }
        };
        Grid {
            threads: shape([self.threads_x, self.threads_y, self.threads_z], default.threads),
            blocks: shape([self.blocks_x, self.blocks_y, self.blocks_z], default.blocks),
        }
    }

    /// The grid in a benchmark's `LOADER_ARGS`.
    pub fn of_loader_args(text: &str) -> Result<Self, Failure> {
        let words = ["gpu-loader"].into_iter().chain(text.split_whitespace()).chain(["IMAGE"]);
        let words =
            llvm_syntax::normalise(words.map(OsString::from).collect(), &RunArguments::command())?;
        Ok(RunArguments::try_parse_from(words)?.launch.grid)
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Launch")]
pub struct LaunchOptions {
    #[command(flatten)]
    pub grid: GridOptions,

    /// auto for the first GPU that can run the image, a GPU's number, or emulator for a gfx942 on the CPU
    #[arg(long, env = "GPU_LOADER_DEVICE", value_name = "auto|N|emulator", default_value = "auto")]
    pub device: Selector,

    /// End a program that takes longer, with status 124; 0 for no limit
    #[arg(long, env = "GPU_LOADER_TIMEOUT", value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,

    /// Each thread's stack, for a program that recurses; K and M are allowed
    #[arg(long, env = "GPU_LOADER_STACK_SIZE", value_name = "BYTES", value_parser = bytes::<u32>)]
    pub stack_size: Option<u32>,

    /// Print each kernel's register count as it starts
    #[arg(long)]
    pub print_resource_usage: bool,

    /// Wait for other loaders that were given this option
    #[arg(long)]
    pub no_parallelism: bool,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Benchmarks")]
pub struct MeasureOptions {
    /// Only the benchmarks whose Name or Suite.Name this matches
    #[arg(long, env = "GPU_LOADER_FILTER", value_name = "REGEX")]
    pub filter: Option<Regex>,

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

    /// Sample until the mean's 95% interval is within this much of it
    #[arg(long, env = "GPU_LOADER_PRECISION", value_name = "PERCENT", default_value = "1", value_parser = percent)]
    pub precision: f64,

    /// The most time to spend on one benchmark
    #[arg(long, env = "GPU_LOADER_BUDGET", value_name = "SECONDS", default_value = "0.5", value_parser = seconds)]
    pub budget: Duration,

    /// Take at least this many samples of each benchmark, whatever the budget
    #[arg(long, env = "GPU_LOADER_MIN_SAMPLES", value_name = "N", default_value = "0")]
    pub min_samples: u64,
}

pub fn parse(mut words: Vec<OsString>) -> Result<Command, Failure> {
    let name = words.first().and_then(|program| Path::new(program).file_name()?.to_str());
    let has_commands = !name.is_some_and(|name| UPSTREAM_NAMES.contains(&name));
    let command =
        words.get(1).and_then(|word| word.to_str()).filter(|_| has_commands).map(String::from);
    let mut after_command = || {
        words[1] = format!("gpu-loader {}", words[1].display()).into();
        words.split_off(1)
    };
    Ok(match command.as_deref() {
        Some("bench") => Command::Bench(BenchArguments::try_parse_from(after_command())?),
        _ => {
            let words = llvm_syntax::normalise(words, &RunArguments::command())?;
            Command::Run(RunArguments::try_parse_from(words)?)
        }
    })
}

fn count(text: &str) -> Result<u32, String> {
    llvm_syntax::integer(text)?.try_into().map_err(|_| format!("the most is {}", u32::MAX))
}

pub fn bytes<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    let units = [("K", 10), ("KIB", 10), ("M", 20), ("MIB", 20), ("G", 30), ("GIB", 30), ("", 0)];
    let text = text.trim().to_ascii_uppercase();
    let in_unit = |(unit, shift)| Some((text.strip_suffix(unit)?.trim_end(), shift));
    let (number, shift) = units.into_iter().find_map(in_unit).unwrap_or_default();
    let bytes = llvm_syntax::integer(number)?.checked_mul(1 << shift);
    bytes.and_then(|bytes| bytes.try_into().ok()).ok_or("that is too large".into())
}

fn seconds(text: &str) -> Result<Duration, String> {
    let plain = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    plain
        .or_else(|| humantime::parse_duration(text).ok())
        .ok_or("expected seconds, such as 2.5".into())
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok();
    percent
        .filter(|percent| (0.0..=100.0).contains(percent))
        .ok_or("expected 0 to 100, such as 0.5")
}
