//! Replacing the loader with a new process, after its device is lost.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use gpu_loader::results::Run;
use serde::{Deserialize, Serialize};

use super::ending::{Ending, Failure};
use super::session::Session;

/// Set only in a restarted loader, to a [`Standing`]'s file.
pub const VARIABLE: &str = "GPU_LOADER_RESTARTED";

/// Returns only if it fails.
fn replace_process(session: &Session, state: &OsStr) -> io::Error {
    let mut words = std::env::args_os();
    let name = words.next().unwrap_or_default();
    let mut command = match std::env::current_exe() {
        Ok(path) => Command::new(path),
        Err(error) => return error,
    };
    command.arg0(name).args(words).env_clear().envs(session.environment.iter().cloned());
    command.env(VARIABLE, state).exec()
}

/// How far `bench` has come. CUDA leaves a process no way back from a fault or a hung
/// kernel, so a new one takes this over for the remaining images.
#[derive(Default, Serialize, Deserialize)]
pub struct Standing {
    pub next_image: usize,
    pub runs: Vec<Run>,
    pub selected: usize,
    /// That of the first image to fail.
    pub ending: Option<Ending>,
}

impl Standing {
    pub fn take_over() -> Result<Self, Failure> {
        let Some(path) = std::env::var_os(VARIABLE) else {
            return Ok(Self::default());
        };
        let take = |path: &OsString| -> io::Result<Self> {
            let standing = serde_json::from_slice(&std::fs::read(path)?)?;
            std::fs::remove_file(path).map(|()| standing)
        };
        take(&path).map_err(|error| Failure::about(Path::new(&path), error))
    }

    /// Returns only if no new process could be started.
    pub fn hand_over(&self, session: &Session) -> Failure {
        let save = || -> io::Result<_> {
            let mut file = tempfile::NamedTempFile::new()?;
            file.write_all(&serde_json::to_vec(self)?).map(|()| file)
        };
        let error = save()
            .map_or_else(|error| error, |file| replace_process(session, file.path().as_ref()));
        Failure::new(format!("cannot start again for the remaining images: {error}"))
    }
}
