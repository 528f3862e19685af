//! The two reasons for the loader to replace itself with a new process.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use gpu_loader::results::Run;
use serde::{Deserialize, Serialize};

use super::ending::{Ending, Failure};
use super::session::Session;

/// Set only in a restarted loader: to a [`Standing`]'s file, or to `NOTHING_DONE`.
pub const VARIABLE: &str = "GPU_LOADER_RESTARTED";
const NOTHING_DONE: &str = "-";

/// Restarts without address randomisation, unless that is already off or cannot be turned off.
///
/// A GPU's addresses come from the process's, and NVIDIA's L1 cache is indexed by them.
/// Left random, they move a benchmark that about fills that cache by up to 4% from one
/// run to the next.
///
/// `already_read` must be there to read again, which what came down a pipe is not.
pub fn fix_addresses<'p>(session: &Session, already_read: impl IntoIterator<Item = &'p Path>) {
    if already_read.into_iter().all(|path| path != "-" && path.is_file())
        && std::env::var_os(VARIABLE).is_none()
        && !addresses_are_fixed()
        && set_persona(persona() | libc::ADDR_NO_RANDOMIZE) != -1
    {
        replace_process(session, NOTHING_DONE.as_ref());
        set_persona(persona() & !libc::ADDR_NO_RANDOMIZE);
    }
}

pub fn addresses_are_fixed() -> bool {
    let persona = persona();
    persona != -1 && persona & libc::ADDR_NO_RANDOMIZE != 0
}

fn persona() -> i32 {
    set_persona(-1)
}

/// Returns the old one. -1 changes nothing.
fn set_persona(persona: i32) -> i32 {
    // SAFETY: no pointers, and the flag in question acts only on a later exec.
    unsafe { libc::personality((persona as u32).into()) }
}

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
        let Some(path) = std::env::var_os(VARIABLE).filter(|state| state != NOTHING_DONE) else {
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
