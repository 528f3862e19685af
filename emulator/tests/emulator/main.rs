//! The emulator against LLVM's own tools. These tests need clang, lld and llvm 19 and 22, so they
//! are ignored unless asked for; `scripts/test` installs the tools and asks.

mod arithmetic;
mod decoder;
mod faults;
mod instructions;
mod machine;
mod support;
