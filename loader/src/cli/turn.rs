//! Taking turns on a GPU, above all with a benchmark, whose cycle counts would include the others'.

use std::fs::{File, TryLockError};
use std::io::{self, Write};

use gpu_loader::device::Selector;
use gpu_loader::image::Vendor;

use super::warm::private_folder;

/// Waits until a run can have the device `alone`, as a benchmark must, or else until none has it so.
/// The turn lasts while the file is open.
pub fn wait(
    selector: Selector,
    vendor: Vendor,
    alone: bool,
    mut stderr: &File,
) -> io::Result<File> {
    let name = if selector == Selector::Emulator { "emulator" } else { vendor.name() };
    let lock = File::create(private_folder()?.join(name).with_extension("lock"))?;
    if !alone {
        lock.lock_shared()?;
    } else if let Err(error) = lock.try_lock() {
        if matches!(error, TryLockError::WouldBlock) {
            // With stderr gone there is nowhere to say so.
            let _ = writeln!(stderr, "gpu-loader: waiting for another run to leave the device");
        }
        lock.lock()?;
    }
    Ok(lock)
}

/// For `--no-parallelism`: the same lock as LLVM 20's loader takes.
pub fn lock_own_folder() -> io::Result<File> {
    let mut path = std::env::current_exe()?;
    path.pop();
    let folder = File::open(path)?;
    folder.lock()?;
    Ok(folder)
}
