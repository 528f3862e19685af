//! Going on to the next image after a fault or a hung kernel.
//!
//! CUDA leaves a process no way back from either, so `bench` replaces itself with a
//! new one, which takes up where it was.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use gpu_loader::results::Run;
use serde::{Deserialize, Serialize};

use super::ending::{Ending, Failure};
use super::session::Session;

#[derive(Default, Serialize, Deserialize)]
pub struct Standing {
    pub next_image: usize,
    pub runs: Vec<Run>,
    pub selected: usize,
    /// That of the first image to fail.
    pub ending: Option<Ending>,
}

impl Standing {
    pub fn take(path: &Path) -> Result<Self, Failure> {
        let bytes = std::fs::read(path).map_err(|error| Failure::about(path, error))?;
        let standing =
            serde_json::from_slice(&bytes).map_err(|error| Failure::about(path, error))?;
        std::fs::remove_file(path).map_err(|error| Failure::about(path, error))?;
        Ok(standing)
    }

    /// Returns only if no new process could be started.
    pub fn hand_over(&self, session: &Session) -> Failure {
        let replace_process = || -> std::io::Result<std::convert::Infallible> {
            let mut file = tempfile::NamedTempFile::new()?;
            file.write_all(&serde_json::to_vec(self)?)?;
            let mut option = OsString::from("--resume=");
            option.push(file.path());
            let mut words: Vec<_> = std::env::args_os().skip(1).collect();
            words.retain(|word| !word.as_encoded_bytes().starts_with(b"--resume="));
            words.insert(1, option);
            let mut command = Command::new(std::env::current_exe()?);
            Err(command.args(words).env_clear().envs(session.environment.iter().cloned()).exec())
        };
        let Err(error) = replace_process();
        Failure::new(format!("cannot start again for the remaining images: {error}"))
    }
}
