//! Host memory that two processes share.

use std::fs::File;
use std::io;
use std::sync::atomic::AtomicU64;

use memmap2::MmapRaw;
use rustix::fs::{MemfdFlags, memfd_create};

/// Whole pages, aligned to a page.
pub struct Mapping(MmapRaw);

impl Mapping {
    /// Zeroed memory, and the file by which another process can map it.
    pub fn create(bytes: usize) -> io::Result<(Self, File)> {
        let file = File::from(memfd_create("gpu-loader", MemfdFlags::CLOEXEC)?);
        file.set_len(bytes.max(1).next_multiple_of(rustix::param::page_size()) as u64)?;
        Ok((Self::of(&file)?, file))
    }

    pub fn of(file: &File) -> io::Result<Self> {
        MmapRaw::map_raw(file).map(Self)
    }

    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: the pages stay mapped as long as `self`, and are reached only through atomics.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() / 8) }
    }
}

impl AsRef<[AtomicU64]> for Mapping {
    fn as_ref(&self) -> &[AtomicU64] {
        self.words()
    }
}
