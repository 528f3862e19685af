use hsa_sys::{
    HSA_STATUS_ERROR_INVALID_ALLOCATION, HSA_STATUS_ERROR_OUT_OF_RESOURCES, OpenError, hsa_status_t,
};

use crate::Fault;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error("there is no /dev/kfd, so no AMD GPU has its kernel driver, amdgpu, running here")]
    NoKernelDriver,
    #[error("this user has no permission to open {0}")]
    Forbidden(String),
    #[error("AMD's runtime, ROCr, is too old for this machine's {0}")]
    UnknownGpu(String),
    #[error("AMD's runtime, ROCr, is too old for this image's code object v{0}")]
    UnknownCodeObject(u8),
    #[error("AMD's runtime, ROCr, would not start: {0}")]
    Start(Box<Error>),
    #[error("{description} ({call} returned {status:#x})")]
    Call { call: &'static str, status: hsa_status_t, description: String },
    #[error("the runtime offers no {0}")]
    Lacks(&'static str),
    #[error("{0} is not supported")]
    Unsupported(&'static str),
    #[error("ROCr finds no symbol named {0} in the image; it finds none in one that is stripped")]
    NoSymbol(String),
    #[error("the {bytes} bytes at {address:#x} are not the GPU's memory")]
    NotDeviceMemory { address: u64, bytes: usize },
    #[error("the runtime cannot provide a stack of {0} bytes for each thread")]
    NoStack(u32),
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl Error {
    pub fn is_out_of_memory(&self) -> bool {
        matches!(
            self,
            Self::NoStack(_)
                | Self::Call {
                    status: HSA_STATUS_ERROR_OUT_OF_RESOURCES | HSA_STATUS_ERROR_INVALID_ALLOCATION,
                    ..
                }
        )
    }
}
