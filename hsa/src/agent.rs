//! A GPU, and the pools that its memory comes from.

use std::ffi::CStr;

use bytemuck::Zeroable;
use hsa_sys::*;

use crate::runtime::{call, list, query};
use crate::{ComputeUnit, Error, Runtime, target};

pub struct Agent {
    pub(crate) runtime: &'static Runtime,
    pub(crate) handle: hsa_agent_t,
    /// Never empty. Its own comes first, then any generic ones that the runtime lets it run.
    targets: Vec<String>,
    pub(crate) device_pool: hsa_amd_memory_pool_t,
    /// Host memory that the GPU does not cache, which suits both kernel arguments and memory
    /// that the two sides use at once.
    pub(crate) host_pool: hsa_amd_memory_pool_t,
}

impl Agent {
    pub(crate) fn new(
        runtime: &'static Runtime,
        handle: hsa_agent_t,
        cpus: &[hsa_agent_t],
    ) -> Result<Self, Error> {
        let isas = list!(runtime, hsa_agent_iterate_isas(handle))?;
        let targets = isas.into_iter().map(|isa| target_of(runtime, isa));
        let targets: Vec<_> = targets.collect::<Result<_, _>>()?;
        targets.first().ok_or(Error::Lacks("instruction set for a GPU"))?;

        let nearest = query!(runtime, hsa_agent_get_info(handle), HSA_AMD_AGENT_INFO_NEAREST_CPU);
        // Older runtimes know of no nearest one, and a CPU may have no memory of its own.
        let cpus: Vec<_> = nearest.into_iter().chain(cpus.iter().copied()).collect();
        let coherent = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT
            | HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
        let host_pool = global_pool(runtime, &cpus, coherent)?;
        let device_pool =
            global_pool(runtime, &[handle], HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED)?;
        let host_pool = host_pool.ok_or(Error::Lacks("fine-grained host memory"))?;
        // An integrated GPU may have no memory of its own either.
        Ok(Self {
            runtime,
            handle,
            targets,
            device_pool: device_pool.unwrap_or(host_pool),
            host_pool,
        })
    }

    pub(crate) fn get<T: Zeroable>(&self, attribute: Attribute<T>) -> Result<T, Error> {
        query!(self.runtime, hsa_agent_get_info(self.handle), attribute)
    }

    /// Such as `AMD Instinct MI300X`. Empty if the system's list of names lacks this model.
    pub fn product_name(&self) -> Result<String, Error> {
        Ok(text(&self.get(HSA_AMD_AGENT_INFO_PRODUCT_NAME)?))
    }

    /// Such as `gfx942:sramecc+:xnack-`.
    pub fn target(&self) -> &str {
        &self.targets[0]
    }

    /// Whether it runs code that was built for this target id.
    pub fn accepts(&self, image: &str) -> bool {
        self.targets.iter().any(|isa| target::fits(image, isa))
    }

    /// Not every model has one.
    pub fn unique_id(&self) -> Result<Option<u64>, Error> {
        let uuid = text(&self.get(HSA_AMD_AGENT_INFO_UUID)?);
        Ok(uuid.strip_prefix("GPU-").and_then(|digits| u64::from_str_radix(digits, 16).ok()))
    }

    /// Its bus, device and function numbers.
    pub fn pci_location(&self) -> Result<u32, Error> {
        self.get(HSA_AMD_AGENT_INFO_BDFID)
    }

    pub fn compute_units(&self) -> Result<u32, Error> {
        self.get(HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT)
    }

    pub fn compute_unit(&self) -> Result<ComputeUnit<'_>, Error> {
        let lds = pools(self.runtime, &[self.handle], HSA_AMD_SEGMENT_GROUP)?;
        let lds = *lds.first().ok_or(Error::Lacks("size for a GPU's LDS"))?;
        let lds_bytes =
            query!(self.runtime, hsa_amd_memory_pool_get_info(lds), HSA_AMD_MEMORY_POOL_INFO_SIZE)?;
        Ok(ComputeUnit {
            processor: target::processor(self.target()),
            simds: self.get(HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU)?,
            waves: self.get(HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU)?,
            lds_bytes: lds_bytes as u32,
        })
    }

    /// The rate of the clock behind `__builtin_readsteadycounter`, if the runtime knows it.
    pub fn steady_clock_hz(&self) -> Option<u64> {
        self.get(HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY).ok().filter(|&hz| hz != 0)
    }
}

fn text(bytes: &[u8]) -> String {
    let terminated = CStr::from_bytes_until_nul(bytes).map_or(bytes, CStr::to_bytes);
    String::from_utf8_lossy(terminated).trim().into()
}

fn target_of(runtime: &Runtime, isa: hsa_isa_t) -> Result<String, Error> {
    let length = query!(runtime, hsa_isa_get_info_alt(isa), HSA_ISA_INFO_NAME_LENGTH)?;
    let mut name = vec![0u8; length as usize + 1];
    // SAFETY: there is room for the name, whether or not its length counts a NUL.
    unsafe {
        call!(runtime, hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME, name.as_mut_ptr().cast()))
    }?;
    Ok(target::of_isa_name(&text(&name)).into())
}

fn pools(
    runtime: &Runtime,
    owners: &[hsa_agent_t],
    segment: u32,
) -> Result<Vec<hsa_amd_memory_pool_t>, Error> {
    let mut found = Vec::new();
    for &owner in owners {
        for pool in list!(runtime, hsa_amd_agent_iterate_memory_pools(owner))? {
            let its = query!(
                runtime,
                hsa_amd_memory_pool_get_info(pool),
                HSA_AMD_MEMORY_POOL_INFO_SEGMENT
            )?;
            found.extend((its == segment).then_some(pool));
        }
    }
    Ok(found)
}

/// The first that can be allocated from and has all of `flags`, which only global pools define.
fn global_pool(
    runtime: &Runtime,
    owners: &[hsa_agent_t],
    flags: u32,
) -> Result<Option<hsa_amd_memory_pool_t>, Error> {
    for pool in pools(runtime, owners, HSA_AMD_SEGMENT_GLOBAL)? {
        let its = query!(
            runtime,
            hsa_amd_memory_pool_get_info(pool),
            HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS
        )?;
        let open = query!(
            runtime,
            hsa_amd_memory_pool_get_info(pool),
            HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED
        )?;
        if open && its & flags == flags {
            return Ok(Some(pool));
        }
    }
    Ok(None)
}
