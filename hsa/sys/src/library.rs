//! Finding and opening the runtime.

use std::error::Error as _;
use std::path::{Path, PathBuf};

use libloading::Library;

use crate::Api;

const NAME: &str = "libhsa-runtime64.so.1";
const USUAL_ROCM_PATH: &str = "/opt/rocm";

#[derive(Clone, Debug, thiserror::Error)]
pub enum OpenError {
    /// Holds the system's reason for each place that was tried.
    #[error("AMD's runtime, ROCr, could not be loaded: {}", .0.join("; "))]
    NotFound(Vec<String>),
    #[error("AMD's runtime, ROCr, is too old: it lacks {0}")]
    TooOld(&'static str),
}

impl Api {
    /// Looks in `rocm_path`, then where the system looks for libraries, then in `/opt/rocm`.
    pub fn open(rocm_path: Option<&Path>) -> Result<Self, OpenError> {
        let within = |rocm: &Path| rocm.join("lib").join(NAME);
        let usual = [PathBuf::from(NAME), within(USUAL_ROCM_PATH.as_ref())];
        let mut reasons = Vec::new();
        for place in rocm_path.map(within).into_iter().chain(usual) {
            // SAFETY: the runtime's initialisers have no preconditions.
            match unsafe { Library::new(&place) } {
                // The runtime starts threads of its own, so it can never be unloaded.
                Ok(library) => return Self::resolve(Box::leak(Box::new(library))),
                Err(error) => {
                    reasons.push(error.source().map_or(error.to_string(), ToString::to_string))
                }
            }
        }
        Err(OpenError::NotFound(reasons))
    }
}
