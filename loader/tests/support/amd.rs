//! The two back ends that go through ROCr.

use std::process::Command;

use super::{Backend, emulator, root, stdout};

/// The real runtime, over the stand-in for the kernel driver. It is never skipped.
pub fn stand_in() -> Backend {
    // Cargo builds the library beside the tests, which depend on it.
    let library = std::env::current_exe().unwrap().with_file_name("libgpu_stand_in.so");
    assert!(library.exists(), "{} is not built", library.display());
    let environment = vec![("LD_PRELOAD", library), ("ROCM_PATH", root().join("build/conda/rocr"))];
    Backend { name: "rocr", device: "auto", environment, ..emulator() }
}

/// This machine's first AMD GPU.
pub fn hardware() -> Backend {
    let mut shell = Command::new("bash");
    shell.args(["-c", ". scripts/common.sh && amd_architecture"]).current_dir(root());
    let target = stdout(&shell.output().unwrap()).trim().to_string();
    let releases = &[19, 22, 23];
    let absent = Backend { name: "amd", device: "auto", releases, present: false, ..emulator() };
    match target.len() {
        0 => absent,
        // From gfx10, with four digits, waves have 32 lanes.
        length => {
            Backend { lanes: if length > 6 { 32 } else { 64 }, target, present: true, ..absent }
        }
    }
}
