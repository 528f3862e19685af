//! Keeping a user's runs from sharing a GPU with a benchmark, whose cycle counts would include theirs.

use std::fs::{File, TryLockError};
use std::io::{self, Write};

use gpu_loader::bench::Kind;
use gpu_loader::device::Selector;
use gpu_loader::image::Image;

use super::warm::private_folder;

/// Waits until a benchmark can have the device to itself, or a program until no benchmark has it.
/// The turn lasts while the file is open.
pub fn wait(selector: Selector, image: &Image, mut stderr: &File) -> io::Result<File> {
    let name = if selector == Selector::Emulator { "emulator" } else { image.target.vendor.name() };
    let lock = File::create(private_folder()?.join(name).with_extension("lock"))?;
    if Kind::of(image).is_none() {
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
