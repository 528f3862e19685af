//! libc's own tests, each run by the command that its build gives it. Every test whose
//! image has been built takes part. `LOADER` names another loader to run them with.

mod support;

use std::process::Command;

use libtest_mimic::{Arguments, Trial};
use support::{Backend, Build, LOADER, stderr, stdout};

/// malloc_stress takes the emulator minutes, so it gets fewer blocks unless `FULL_GRIDS` is set.
fn within_reach(backend: &Backend, name: String, command: String) -> (String, String) {
    if ["emulator", "rocr"].contains(&backend.name)
        && command.contains("--blocks 2048")
        && std::env::var_os("FULL_GRIDS").is_none()
    {
        return (name + "::on_32_of_2048_blocks", command.replace("--blocks 2048", "--blocks 32"));
    }
    (name, command)
}

fn main() {
    let loader = std::env::var("LOADER").unwrap_or(LOADER.into());
    let mut trials = Vec::new();
    for backend in support::backends() {
        for &release in backend.releases {
            for (name, command) in Build::new(release, &backend.target).test_commands(&loader) {
                let (name, command) = within_reach(&backend, name, command);
                let environment = backend.environment.clone();
                let run = move || {
                    let mut shell = Command::new("sh");
                    shell.args(["-c", &command]).env("GPU_LOADER_DEVICE", backend.device);
                    shell.envs(environment);
                    let output = shell.env("GPU_LOADER_TIMEOUT", "300").output()?;
                    let log = format!(
                        "{command}\n{}\n{}{}",
                        output.status,
                        stdout(&output),
                        stderr(&output)
                    );
                    if output.status.success() { Ok(()) } else { Err(log.into()) }
                };
                let trial = Trial::test(format!("{}::llvm{release}::{name}", backend.name), run);
                trials.push(trial.with_ignored_flag(!backend.present));
            }
        }
    }
    assert!(!trials.is_empty(), "no test of libc's is built; run scripts/test");
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
