use serde::{Deserialize, Serialize};

use crate::image::Kernel;

const AXES: [char; 3] = ['x', 'y', 'z'];

/// How many blocks run, and how many threads each has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GridLimits {
    pub threads_per_block: u32,
    pub threads: [u32; 3],
    pub blocks: [u32; 3],
    /// Blocks times threads, along any one axis.
    pub threads_per_axis: u64,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum GridError {
    #[error("a grid with 0 {what} in {axis} runs nothing; the least is 1")]
    Zero { what: &'static str, axis: char },
    #[error("{asked} {what} in {axis} is more than the device's limit of {limit}")]
    Axis { what: &'static str, axis: char, asked: u64, limit: u64 },
    #[error("{asked} blocks in y and z is more than the {limit} that fill the device")]
    Overfull { asked: u64, limit: u64 },
    #[error("{asked} threads in a block is more than the device's limit of {limit}")]
    Block { asked: u64, limit: u32 },
    #[error("{asked} threads in a block is more than the {limit} that {kernel} was compiled for")]
    Compiled { asked: u64, limit: u32, kernel: String },
    #[error(
        "{asked} threads in a block is more than {kernel}'s limit of {limit}: \
         each thread takes {registers} registers"
    )]
    Registers { asked: u64, limit: u32, kernel: String, registers: u32 },
}

impl Grid {
    pub const ONE_THREAD: Self = Self::linear(1, 1);

    pub const fn linear(blocks: u32, threads: u32) -> Self {
        Self { blocks: [blocks, 1, 1], threads: [threads, 1, 1] }
    }

    pub fn block_count(&self) -> u64 {
        volume(self.blocks)
    }

    pub fn threads_per_block(&self) -> u64 {
        volume(self.threads)
    }

    pub fn thread_count(&self) -> u64 {
        self.block_count().saturating_mul(self.threads_per_block())
    }

    /// The one check that needs no device.
    pub fn check_not_empty(&self) -> Result<(), GridError> {
        for (what, counts) in [("threads", self.threads), ("blocks", self.blocks)] {
            if let Some(at) = counts.iter().position(|&count| count == 0) {
                return Err(GridError::Zero { what, axis: AXES[at] });
            }
        }
        Ok(())
    }

    /// `kernel_limit` is the largest block that the kernel's resources allow.
    pub fn check(
        &self,
        limits: &GridLimits,
        kernel: &Kernel,
        kernel_limit: u32,
    ) -> Result<(), GridError> {
        self.check_not_empty()?;
        let asked = self.threads_per_block();
        if asked > limits.threads_per_block.into() {
            return Err(GridError::Block { asked, limit: limits.threads_per_block });
        }
        for (at, axis) in AXES.into_iter().enumerate() {
            let (threads, blocks) = (u64::from(self.threads[at]), u64::from(self.blocks[at]));
            for (what, asked, limit) in [
                ("threads", threads, limits.threads[at].into()),
                ("blocks", blocks, limits.blocks[at].into()),
                ("threads over all blocks", threads * blocks, limits.threads_per_axis),
            ] {
                if asked > limit {
                    return Err(GridError::Axis { what, axis, asked, limit });
                }
            }
        }
        let name = kernel.name.clone();
        match kernel.max_threads {
            Some(limit) if asked > limit.into() => {
                Err(GridError::Compiled { asked, limit, kernel: name })
            }
            _ if asked > kernel_limit.into() => Err(GridError::Registers {
                asked,
                limit: kernel_limit,
                kernel: name,
                registers: kernel.registers,
            }),
            _ => Ok(()),
        }
    }
}

fn volume(counts: [u32; 3]) -> u64 {
    counts.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}
