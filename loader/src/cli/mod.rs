//! The command line: arguments, messages and hints, files, and the exit status.

mod arguments;
mod ending;
mod llvm_syntax;
mod measure;
mod output_file;
mod progress;
mod restart;
mod run;
mod session;
mod signals;

use self::arguments::Command;
use self::session::Session;

pub fn main() -> ! {
    let environment = session::take_environment();
    let ending = arguments::parse(std::env::args_os().collect()).and_then(|command| {
        let mut session = Session::new(environment)?;
        let ending = match command {
            Command::Run(arguments) => run::run(&mut session, arguments),
            Command::Bench(arguments) => measure::bench(&mut session, arguments),
        };
        // Releasing a context takes the driver far longer than ending the process does.
        std::mem::forget(session);
        ending
    });
    ending.unwrap_or_else(|failure| failure.report(&mut std::io::stderr())).exit()
}
