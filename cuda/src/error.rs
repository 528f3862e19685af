use std::ffi::c_uint;

/// A `CUresult`. It is an integer because newer drivers add values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(pub c_uint);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const OUT_OF_MEMORY: Self = Self(2);
    pub const NO_DEVICE: Self = Self(100);
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the NVIDIA driver could not be loaded: {0}")]
    NoDriver(String),
    #[error("the NVIDIA driver lacks {0}; one for CUDA 11.2 or later is needed")]
    TooOld(&'static str),
    #[error("{description} ({call} returned {})", status.0)]
    Call { call: &'static str, status: Status, description: String },
    #[error("the name {0:?} holds a NUL byte")]
    BadName(String),
}

impl Error {
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Call { status, .. } => Some(*status),
            _ => None,
        }
    }
}
