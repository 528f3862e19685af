//! `gpu-loader compare`.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use gpu_loader::compare::{self, Age, DEFAULT_MARGIN_PERCENT, Verdict};
use gpu_loader::report;
use gpu_loader::results::Run;

use super::arguments::{self, LaunchOptions, MeasureOptions, SamplingOptions};
use super::ending::{Ending, Failure};
use super::output_file::is_executable;
use super::session::Session;
use super::{measure, results_input};

/// 1 is kept for a regression.
pub const ERROR: Ending = Ending::Status(2);
/// How often each of two images is measured.
const ROUNDS: usize = 3;

/// Says what got faster or slower. The status is 0, 1 if anything is slower, or 2 for an error.
#[derive(Parser)]
#[command(name = "gpu-loader compare", version, args_override_self = true)]
pub struct Arguments {
    /// A results file, a folder of them, or a benchmark image
    old: PathBuf,
    /// The same. Two images are measured in turn
    new: PathBuf,

    /// Differences up to this much, or 1 cycle, count as the same
    #[arg(long, env = "GPU_LOADER_MARGIN", value_name = "PERCENT", default_value_t = DEFAULT_MARGIN_PERCENT, value_parser = arguments::percent)]
    margin: f64,

    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,

    #[command(flatten)]
    sampling: SamplingOptions,

    #[command(flatten)]
    launch: LaunchOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Markdown,
    Json,
}

pub fn run(session: &mut Session, arguments: Arguments) -> Result<Ending, Failure> {
    let paths = [&arguments.old, &arguments.new];
    let [old, new] = match paths.map(|path| is_executable(path)) {
        [true, true] => measure_in_turn(session, &arguments)?,
        [false, false] => {
            let plan = arguments.sampling.plan();
            [results_input::read(paths[0], &plan)?, results_input::read(paths[1], &plan)?]
        }
        [first, _] => {
            let hint =
                "this is an image and the other is not; save its results with bench --json first";
            return Err(Failure::about(paths[usize::from(!first)], hint));
        }
    };
    let comparison = compare::between_runs(&old, &new, arguments.margin).map_err(|error| {
        Failure::new(format!("{} and {}: {error}", paths[0].display(), paths[1].display()))
    })?;
    session.print(&match arguments.format {
        Format::Table => report::comparison_table(&comparison),
        Format::Markdown => report::comparison_markdown(&comparison),
        Format::Json => report::pretty_json(&comparison),
    })?;
    // Rows that a fault took away, or that have grown too long to time, must not let a gate pass.
    if let Some(error) = new.iter().find_map(|run| run.error.as_ref()) {
        return Err(Failure::about(paths[1], format!("a run is incomplete: {error}")));
    }
    match comparison.invalid.iter().find(|row| row.side == Age::New && row.other_side_has_row) {
        Some(row) => Err(Failure::about(paths[1], format!("{} can no longer be timed", row.name))),
        None => Ok(Ending::Status((comparison.count(Verdict::Slower) > 0).into())),
    }
}

fn measure_in_turn(session: &mut Session, arguments: &Arguments) -> Result<[Vec<Run>; 2], Failure> {
    let images = [&arguments.old, &arguments.new].into_iter().cycle().take(2 * ROUNDS);
    let options = MeasureOptions::only(arguments.sampling.clone());
    let measured = measure::quietly(session, images, arguments.launch.clone(), options)?;
    let mut sides = [Vec::new(), Vec::new()];
    for (at, runs) in measured.into_iter().enumerate() {
        sides[at % 2].extend(runs);
    }
    Ok(sides)
}
