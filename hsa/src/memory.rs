use std::ffi::c_void;
use std::ptr::{null, null_mut, with_exposed_provenance_mut};
use std::sync::atomic::AtomicU64;

use bytemuck::Zeroable;
use hsa_sys::{HSA_EXT_POINTER_TYPE_HSA, hsa_amd_memory_pool_t, hsa_amd_pointer_info_t};

use crate::runtime::{call, fetch};
use crate::{Agent, Error, Runtime};

fn pointer(address: u64) -> *mut c_void {
    with_exposed_provenance_mut(address as usize)
}

/// Whole pages from a pool, which one GPU may use.
struct Block {
    runtime: &'static Runtime,
    address: u64,
}

impl Block {
    fn new(agent: &Agent, pool: hsa_amd_memory_pool_t, bytes: usize) -> Result<Self, Error> {
        let runtime = agent.runtime;
        runtime.check_alive()?;
        // The runtime's rounding would wrap on a size near the largest.
        let bytes = bytes.clamp(1, isize::MAX as usize);
        // SAFETY: the pool is the runtime's.
        let start = unsafe { fetch!(runtime, hsa_amd_memory_pool_allocate(pool, bytes, 0)) }?;
        let block = Self { runtime, address: start.expose_provenance() as u64 };
        if pool.handle == agent.host_pool.handle {
            // SAFETY: there is one agent, and the block is live.
            unsafe {
                call!(runtime, hsa_amd_agents_allow_access(1, &agent.handle, null(), start))
            }?;
        }
        Ok(block)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.runtime.check_alive().is_ok() {
            // SAFETY: the block came from a pool, and no borrow of it is left.
            unsafe { (self.runtime.api.hsa_amd_memory_pool_free)(pointer(self.address)) };
        }
    }
}

/// The GPU's own memory. Neither allocating nor dropping it waits for a running kernel.
pub struct DeviceMemory {
    _block: Block,
    address: u64,
}

impl DeviceMemory {
    pub fn new(agent: &Agent, bytes: usize, alignment: usize) -> Result<Self, Error> {
        let mut block = Block::new(agent, agent.device_pool, bytes)?;
        // Large blocks tend to come aligned to 2 MiB, but only a page is promised.
        if !block.address.is_multiple_of(alignment as u64) {
            drop(block);
            block = Block::new(agent, agent.device_pool, bytes.saturating_add(alignment))?;
        }
        Ok(Self { address: block.address.next_multiple_of(alignment as u64), _block: block })
    }

    pub fn address(&self) -> u64 {
        self.address
    }
}

/// Zeroed, fine-grained host memory that a running kernel sees. It starts a page.
pub struct HostMemory {
    block: Block,
    words: usize,
}

impl HostMemory {
    pub fn new(agent: &Agent, bytes: usize) -> Result<Self, Error> {
        let words = bytes.div_ceil(8);
        let block = Block::new(agent, agent.host_pool, words.saturating_mul(8))?;
        let mut memory = Self { block, words };
        memory.bytes().fill(0);
        Ok(memory)
    }

    /// The same for kernels and for the host.
    pub fn address(&self) -> u64 {
        self.block.address
    }

    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: the block is aligned, initialised, and lives as long as `self`.
        unsafe { std::slice::from_raw_parts(pointer(self.address()).cast(), self.words) }
    }

    /// For memory that the GPU is not using.
    pub(crate) fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the block is mapped for the host, and lives as long as `self`.
        unsafe { std::slice::from_raw_parts_mut(pointer(self.address()).cast(), 8 * self.words) }
    }
}

/// Someone else's host memory, which a running kernel sees as it does [`HostMemory`].
pub struct LockedMemory {
    runtime: &'static Runtime,
    owner: Box<dyn AsRef<[AtomicU64]> + Send + Sync>,
    address: u64,
}

impl LockedMemory {
    pub fn new(
        agent: &Agent,
        owner: Box<dyn AsRef<[AtomicU64]> + Send + Sync>,
    ) -> Result<Self, Error> {
        let Agent { runtime, mut handle, host_pool, .. } = *agent;
        let words = (*owner).as_ref();
        let (start, bytes) = (words.as_ptr().cast_mut().cast(), size_of_val(words));
        // SAFETY: atomics may change at any time, and their owner outlives the lock.
        let locked = unsafe {
            fetch!(runtime, hsa_amd_memory_lock_to_pool(start, bytes, &mut handle, 1, host_pool, 0))
        }?;
        Ok(Self { runtime, owner, address: locked.addr() as u64 })
    }

    /// Where kernels find it, which need not be where the host does.
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for LockedMemory {
    fn drop(&mut self) {
        let start = (*self.owner).as_ref().as_ptr().cast_mut().cast();
        // SAFETY: this is the address that was locked, and its owner is still alive.
        unsafe { (self.runtime.api.hsa_amd_memory_unlock)(start) };
    }
}

/// Copies go by way of a pool's memory, which the GPU can reach without pinning the caller's.
impl Agent {
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        let mut staged = self.stage(address, bytes.len())?;
        staged.bytes()[..bytes.len()].copy_from_slice(bytes);
        self.copy(address, staged.address(), bytes.len(), staged).map(drop)
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        let staged = self.stage(address, bytes.len())?;
        let mut staged = self.copy(staged.address(), address, bytes.len(), staged)?;
        bytes.copy_from_slice(&staged.bytes()[..bytes.len()]);
        Ok(())
    }

    /// `staged` is one of the ends, and comes back only once the GPU is done with it.
    fn copy(
        &self,
        to: u64,
        from: u64,
        bytes: usize,
        staged: HostMemory,
    ) -> Result<HostMemory, Error> {
        let runtime = self.runtime;
        runtime.blocking(move || {
            // SAFETY: `stage` has found that both ranges lie in blocks of the runtime's.
            unsafe { call!(runtime, hsa_memory_copy(pointer(to), pointer(from), bytes)) }?;
            Ok(staged)
        })
    }

    /// Checks the device's end of a copy, since the runtime takes any address that it does not
    /// know for the host's, and makes the host's end.
    fn stage(&self, address: u64, bytes: usize) -> Result<HostMemory, Error> {
        let size = size_of::<hsa_amd_pointer_info_t>() as u32;
        let mut info = hsa_amd_pointer_info_t { size, ..Zeroable::zeroed() };
        let start = pointer(address);
        // SAFETY: `start` is only looked up, and `info` says how large it is.
        unsafe {
            call!(
                self.runtime,
                hsa_amd_pointer_info(start, &mut info, None, null_mut(), null_mut())
            )
        }?;
        let offset = start.addr().wrapping_sub(info.agentBaseAddress.addr());
        if info.r#type != HSA_EXT_POINTER_TYPE_HSA
            || offset.saturating_add(bytes) > info.sizeInBytes
        {
            return Err(Error::NotDeviceMemory { address, bytes });
        }
        HostMemory::new(self, bytes)
    }
}
