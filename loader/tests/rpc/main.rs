//! The RPC server against a client on the host, which follows the pointers in the client
//! object just as the device does.

mod calls;
mod client;
mod files;
mod misbehaviour;
mod printf;
mod releases;
#[path = "../support/mod.rs"]
mod support;
