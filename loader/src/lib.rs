//! Runs and measures LLVM libc's GPU programs.
//!
//! Each module imports only from those listed before it: [`image`], [`device`],
//! [`rpc`], [`program`], [`results`], [`bench`], [`compare`], [`report`]. The command line, in the
//! binary, comes last. The library never ends the process and touches no global
//! stdio, environment or working directory.

pub mod bench;
pub mod compare;
pub mod device;
pub mod image;
pub mod program;
pub mod report;
pub mod results;
pub mod rpc;
