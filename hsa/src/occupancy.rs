//! How many work-groups a multiprocessor holds at once. The runtime does not say, and knows nothing
//! of the register files, so their sizes here are those that LLVM's AMDGPU back end plans for.

use crate::target::generation;

/// What a work-group runs on: a compute unit, or from gfx10 a work-group processor.
#[derive(Clone, Copy, Debug)]
pub struct Multiprocessor<'a> {
    pub processor: &'a str,
    pub simds: u32,
    /// The most that it holds, over all of its SIMDs.
    pub waves: u32,
    pub lds_bytes: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct GroupNeeds {
    pub threads: u32,
    pub lanes: u32,
    /// With any accumulation registers.
    pub vector_registers: u32,
    pub scalar_registers: u32,
    pub lds_bytes: u32,
}

impl Multiprocessor<'_> {
    pub fn resident_groups(&self, needs: GroupNeeds) -> u32 {
        let waves = self.waves.min(self.simds * self.waves_per_simd(needs));
        let by_waves = waves / needs.threads.div_ceil(needs.lanes).max(1);
        let by_lds = self.lds_bytes.checked_div(needs.lds_bytes.next_multiple_of(512));
        by_waves.min(by_lds.unwrap_or(u32::MAX))
    }

    /// As far as registers limit them.
    fn waves_per_simd(&self, needs: GroupNeeds) -> u32 {
        let is_rdna = generation(self.processor) >= 10;
        let (registers, granule) = match self.processor {
            "gfx90a" | "gfx940" | "gfx941" | "gfx942" | "gfx950" => (512, 8),
            _ if !is_rdna => (256, 4),
            "gfx1100" | "gfx1101" | "gfx1151" | "gfx1200" | "gfx1201" => (1536, 24),
            older if older.starts_with("gfx101") => (1024, 8),
            _ => (1024, 16),
        };
        // On RDNA, a wave of 64 takes the registers of two of 32.
        let halves = if is_rdna { needs.lanes / 32 } else { 1 };
        let taken = needs.vector_registers.max(1).saturating_mul(halves);
        let by_scalars = match needs.scalar_registers {
            _ if is_rdna => u32::MAX,
            ..=80 => 10,
            81..=88 => 9,
            89..=100 => 8,
            _ => 7,
        };
        by_scalars.min(registers / granule / taken.div_ceil(granule))
    }
}
