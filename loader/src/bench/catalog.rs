//! Asking the harness which benchmarks an image has.

use super::harness::HarnessError;
use crate::device::Grid;
use crate::program::{Halt, Program};

pub const LIST: &str = "__gpu_loader_list_v1";
pub const MAX_BENCHMARKS: u32 = 16384;

const HEADING_BYTES: u64 = 16;
/// No list is this long.
const MOST_BYTES: u64 = 1 << 28;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Benchmark {
    pub index: u32,
    pub suite: String,
    pub name: String,
    /// Those of each block that run it.
    pub threads: u32,
    /// What to take off each sample for reading the clock.
    pub overhead: u64,
}

/// Has the harness write its heading and as many entries as fit, and returns their address.
fn write_out(program: &mut Program, capacity: u64) -> Result<u64, Halt> {
    let address = program.allocate((HEADING_BYTES + capacity) as usize)?;
    program.run_kernel(LIST, Grid::ONE_THREAD, &[address, capacity]).map(|()| address)
}

/// As they would run on this grid.
pub fn list(program: &mut Program, grid: Grid) -> Result<Vec<Benchmark>, Halt> {
    let (device, mut heading) = (program.device, [[0; 8]; 2]);
    device.read(write_out(program, 0)?, heading.as_flattened_mut())?;
    let [counts, bytes] = heading.map(u64::from_le_bytes);
    let (registered, overhead) = (counts as u32, counts >> 32);
    match (registered, bytes) {
        (0, _) => return Ok(Vec::new()),
        (..=MAX_BENCHMARKS, ..MOST_BYTES) => {}
        (..=MAX_BENCHMARKS, _) => return Err(HarnessError::DamagedList.into()),
        _ => return Err(HarnessError::TooManyBenchmarks(registered).into()),
    }
    let mut list = vec![0; bytes as usize];
    device.read(write_out(program, bytes)? + HEADING_BYTES, &mut list)?;

    let mut rest = &list[..];
    let mut next = |index| {
        let &[threads, suite, name] = rest.split_off(..12)?.as_chunks().0 else { return None };
        let mut text = |length| {
            let bytes = rest.split_off(..u32::from_le_bytes(length) as usize)?;
            Some(String::from_utf8_lossy(bytes).into())
        };
        let threads = u32::from_le_bytes(threads).min(grid.threads_per_block() as u32);
        Some(Benchmark { index, suite: text(suite)?, name: text(name)?, threads, overhead })
    };
    let benchmarks = (0..registered).map(|index| next(index).ok_or(HarnessError::DamagedList));
    Ok(benchmarks.collect::<Result<_, _>>()?)
}
