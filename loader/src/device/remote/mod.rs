//! A device that another process holds open.
//!
//! Only the back end is remote. The client still reads the image, serves RPC and owns the
//! streams, so a program cannot tell the difference; the two share memory through files
//! that both map.

mod client;
mod server;
mod wire;

pub use client::connect;
pub use server::{Host, Served};
