//! The blocks that the runtime has allocated, and which of them the GPU may touch.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Mutex;

use gpu_emulator::{Access, AddressSpace};

use crate::Errno;
use crate::ioctl::{Allocate, Map};
use crate::machine::MACHINE;

const DEVICE: u32 = 1 << 0;
const USER_POINTER: u32 = 1 << 2;
const DOORBELL: u32 = 1 << 3;
const COHERENT: u32 = 1 << 26;
const EXECUTABLE: u32 = 1 << 30;
const WRITABLE: u32 = 1 << 31;

/// Where a doorbell's offset in the file has its GPU. ROCr 5 needs it above the low 32 bits.
const DOORBELL_GPU_SHIFT: u32 = 46;
const FIRST_BLOCK: u64 = 1 << 30;

#[derive(Clone, Copy)]
struct Block {
    address: u64,
    bytes: u64,
    flags: u32,
}

impl Block {
    fn range(&self) -> Range<u64> {
        self.address..self.address + self.bytes
    }
}

#[derive(Default)]
struct Blocks {
    /// A block's handle is its offset in the file.
    by_handle: HashMap<u64, Block>,
    file_bytes: u64,
    device_bytes: u64,
}

pub struct Memory {
    /// Sparse. It is `/dev/kfd` and every render device.
    file: File,
    space: AddressSpace,
    blocks: Mutex<Blocks>,
}

impl Memory {
    pub fn new(space: AddressSpace) -> Self {
        let file = crate::interpose::memory_file();
        file.set_len(1 << 60).expect("a sparse file");
        Self { file, space, blocks: Mutex::default() }
    }

    pub fn open(&self) -> File {
        self.file.try_clone().expect("a descriptor")
    }

    /// # Safety
    ///
    /// The request's addresses must be reserved for it.
    pub unsafe fn allocate(&self, request: &mut Allocate) -> Result<(), Errno> {
        let Allocate { address, bytes, flags, offset, .. } = *request;
        // The GPU sees locked memory at another address, so the emulator needs it there too.
        if flags & USER_POINTER != 0 && offset != address {
            let [from, to] = [offset, address].map(|at| with_exposed_provenance_mut(at as usize));
            let alias = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
            // SAFETY: the caller's promise. An old size of 0 leaves the first mapping be.
            if unsafe { libc::mremap(from, 0, bytes as usize, alias, to) } == libc::MAP_FAILED {
                return Err(libc::EFAULT);
            }
        }
        let mut blocks = self.blocks.lock().unwrap();
        if flags & DEVICE != 0 {
            if bytes > MACHINE.device_bytes - blocks.device_bytes {
                return Err(libc::ENOMEM);
            }
            blocks.device_bytes += bytes;
        }
        let handle = FIRST_BLOCK + blocks.file_bytes;
        blocks.file_bytes += bytes.next_multiple_of(1 << 16);
        blocks.by_handle.insert(handle, Block { address, bytes, flags });
        (request.handle, request.offset) = (handle, handle);
        Ok(())
    }

    pub fn free(&self, handle: u64) -> Result<(), Errno> {
        let mut blocks = self.blocks.lock().unwrap();
        let block = blocks.by_handle.remove(&handle).ok_or(libc::EINVAL)?;
        blocks.device_bytes -= if block.flags & DEVICE != 0 { block.bytes } else { 0 };
        self.space.unmap(block.range());
        let punch = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
        // SAFETY: no pointers.
        unsafe { libc::fallocate(self.file.as_raw_fd(), punch, handle as i64, block.bytes as i64) };
        Ok(())
    }

    /// # Safety
    ///
    /// The block's addresses must stay reserved for it until it is unmapped or freed.
    pub unsafe fn map(&self, request: &mut Map) -> Result<(), Errno> {
        let block = self.block(request)?;
        let Block { address, bytes, flags } = block;
        if flags & DOORBELL != 0 {
            return Ok(());
        }
        // The runtime only reserves the addresses of device memory, but the emulator uses them.
        let (start, open) =
            (with_exposed_provenance_mut(address as usize), libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: the range is the block's.
        if flags & DEVICE != 0 && unsafe { libc::mprotect(start, bytes as usize, open) } != 0 {
            return Err(libc::ENOMEM);
        }
        let access = Access { write: flags & WRITABLE != 0, execute: flags & EXECUTABLE != 0 };
        // SAFETY: the caller's promise.
        unsafe { self.space.map(block.range(), access) };
        MACHINE.log(format_args!("map {} {address} {bytes}", kind(flags)));
        Ok(())
    }

    pub fn unmap(&self, request: &mut Map) -> Result<(), Errno> {
        self.space.unmap(self.block(request)?.range());
        Ok(())
    }

    /// The bytes of device memory that are free.
    pub fn available(&self) -> u64 {
        MACHINE.device_bytes - self.blocks.lock().unwrap().device_bytes
    }

    pub fn is_on_device(&self, address: u64) -> bool {
        let blocks = self.blocks.lock().unwrap();
        blocks
            .by_handle
            .values()
            .any(|block| block.flags & DEVICE != 0 && block.range().contains(&address))
    }

    fn block(&self, request: &mut Map) -> Result<Block, Errno> {
        request.succeeded = request.gpus;
        self.blocks.lock().unwrap().by_handle.get(&request.handle).copied().ok_or(libc::EINVAL)
    }

    /// Gives a queue a doorbell that has not been rung, and returns its offset in the file.
    pub fn new_doorbell(&self, gpu_id: u32, queue_id: u32) -> u64 {
        let offset = (u64::from(gpu_id) << DOORBELL_GPU_SHIFT) + u64::from(queue_id) * 8;
        self.file.write_all_at(&(-1i64).to_ne_bytes(), offset).expect("memory");
        offset
    }

    /// The index of the last packet that a doorbell was rung for.
    pub fn doorbell(&self, offset: u64) -> i64 {
        let mut bytes = [0; 8];
        self.file.read_exact_at(&mut bytes, offset).expect("memory");
        i64::from_ne_bytes(bytes)
    }
}

fn kind(flags: u32) -> &'static str {
    match flags {
        _ if flags & DEVICE != 0 => "device",
        _ if flags & COHERENT != 0 => "fine-grained",
        _ => "coarse-grained",
    }
}
