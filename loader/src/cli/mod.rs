//! The command line: arguments, messages and hints, files, and the exit status.

mod arguments;
mod calibrate;
mod compare;
mod devices;
mod ending;
mod grid_options;
mod inspect;
mod install;
mod job;
mod llvm_syntax;
mod measure;
mod output_file;
mod progress;
mod report;
mod restart;
mod results_input;
mod run;
mod session;
mod signals;
mod turn;
mod warm;
mod warm_server;

use std::ffi::OsString;
use std::path::Path;

use clap::{CommandFactory, Parser};

use self::ending::{Ending, Failure};
use self::session::Session;

/// Under these names there is only the first form.
const UPSTREAM_NAMES: [&str; 3] = ["amdhsa-loader", "nvptx-loader", "llvm-gpu-loader"];

struct Command {
    name: &'static str,
    summary: &'static str,
    definition: fn() -> clap::Command,
    /// The words start with `gpu-loader NAME`, as one.
    run: fn(&mut Session, Vec<OsString>) -> Result<Ending, Failure>,
}

macro_rules! commands {
    ($($name:literal, $summary:literal: $arguments:ty => $run:path;)*) => {
        const COMMANDS: &[Command] = &[$(Command {
            name: $name,
            summary: $summary,
            definition: <$arguments>::command,
            run: |session, words| $run(session, <$arguments>::try_parse_from(words)?),
        }),*];
    };
}

commands! {
    "bench", "Measure many images in one process": arguments::BenchArguments => measure::bench;
    "compare", "Say what got faster or slower": compare::Arguments => compare::run;
    "report", "Write results as Markdown, HTML, CSV and more": report::Arguments => report::run;
    "inspect", "Show an image's target, kernels and occupancy": inspect::Arguments => inspect::run;
    "devices", "List the devices": devices::Arguments => devices::run;
    "calibrate", "Check a device's clocks against known waits": calibrate::Arguments => calibrate::run;
    "warm", "Show or stop what --keep-warm started": warm_server::Arguments => warm_server::run;
    "install", "Set up GpuLoader.cmake, man pages and completions": install::Arguments => install::run;
}

fn commands_help() -> String {
    let lines =
        COMMANDS.iter().map(|command| format!("\n  {:<10} {}", command.name, command.summary));
    format!("Commands, each with its own --help:{}", lines.collect::<String>())
}

/// Every form as one, for man pages and completions. Parsing keeps them apart, so that an image
/// can have any name.
fn whole_definition() -> clap::Command {
    let commands = COMMANDS.iter().map(|command| (command.definition)().name(command.name));
    arguments::RunArguments::command()
        .after_help(None)
        .disable_help_subcommand(true)
        .subcommands(commands)
}

pub fn main() -> ! {
    let environment = session::take_environment();
    let mut words: Vec<_> = std::env::args_os().collect();
    let name = words.first().and_then(|program| Path::new(program).file_name()?.to_str());
    let has_commands = !name.is_some_and(|name| UPSTREAM_NAMES.contains(&name));
    let command = COMMANDS
        .iter()
        .find(|command| has_commands && words.get(1).is_some_and(|word| word == command.name));

    let ending = Session::new(environment).and_then(|session| {
        // Releasing a context takes the driver far longer than ending the process does.
        let session = Box::leak(Box::new(session));
        let Some(command) = command else {
            return run::run(session, arguments::first_form(words)?);
        };
        words.splice(..2, [format!("gpu-loader {}", command.name).into()]);
        (command.run)(session, words)
    });
    match ending.map_err(|failure| failure.report(&mut std::io::stderr())) {
        Err(Ending::Status(1..)) if command.is_some_and(|command| command.name == "compare") => {
            compare::ERROR
        }
        Ok(ending) | Err(ending) => ending,
    }
    .exit()
}
