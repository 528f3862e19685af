//! The part of ROCr, AMD's HSA runtime, that gpu-loader uses, under the names that `hsa.h` and
//! `hsa_ext_amd.h` give it. The library is opened at run time, so building needs no ROCm.
//!
//! [`CONSTANTS`], [`LAYOUTS`] and [`FUNCTIONS`] describe every declaration, for the test that
//! holds them against those headers.

#![allow(non_camel_case_types, non_snake_case)]

mod constants;
mod functions;
mod library;
mod types;

pub use constants::*;
pub use functions::{Api, FUNCTIONS};
pub use library::OpenError;
pub use types::*;
