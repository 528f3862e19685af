//! From the words that an order brings back to a batch of samples.

use std::time::Duration;

use bytemuck::{cast_slice, from_bytes};

use super::protocol::{CONTROL_WORDS, Control, RECEIPT_WORDS, Receipt, TOO_LONG};
use super::{Batch, Chip, HarnessError, Order};
use crate::device::{DeviceInfo, Unit};

/// What a wave's instruction costs the budget on the emulator. It is near the real cost, but
/// fixed, so that every run on every host takes the same samples.
const NANOS_PER_INSTRUCTION: u64 = 20;

/// Fails if the order has to be made again. `wall_time` is what it took by the host's clock.
pub fn unpack<'a>(
    info: &DeviceInfo,
    chip: &Chip,
    order: Order<'a>,
    mut words: Vec<u64>,
    wall_time: Duration,
) -> Result<Batch<'a>, HarnessError> {
    let control: &Control = from_bytes(cast_slice(&words[..CONTROL_WORDS]));
    if control.longest_pause >= info.ticks(chip.traits.shortest_time_slice) {
        return Err(HarnessError::GpuShared);
    } else if control.unwatched != 0 {
        return Err(HarnessError::KernelsSerialised);
    }
    let samples_start = CONTROL_WORDS + RECEIPT_WORDS * (order.copies * chip.blocks) as usize;
    let receipts: &[Receipt] = cast_slice(&words[CONTROL_WORDS..samples_start]);
    let multiprocessors = receipts.iter().map(|it| it.multiprocessor as u32).collect();
    let Receipt { cycles, ticks, .. } = receipts[0];
    words.drain(..samples_start);

    let mut batch = Batch {
        order,
        multiprocessors,
        samples: words,
        elapsed_cycles: cycles,
        elapsed_seconds: ticks as f64 / info.steady_clock_hz as f64,
        spent: wall_time,
        overflowed: false,
    };
    let overflowed = |pass| batch.pass(pass).any(|call| call.samples.contains(&TOO_LONG));
    batch.overflowed = (0..=order.reference.passes).any(overflowed);
    let overhead = order.benchmark.overhead;
    batch.samples.iter_mut().for_each(|sample| *sample = sample.saturating_sub(overhead));
    if info.unit == Unit::Instructions {
        let calls = order.untimed_calls() + u64::from(order.copies * order.calls);
        let waves = u64::from(chip.blocks * order.benchmark.threads.div_ceil(chip.lanes));
        let nanos = batch.call_cycles().saturating_mul(calls * waves * NANOS_PER_INSTRUCTION);
        (batch.spent, batch.elapsed_seconds) = (Duration::from_nanos(nanos), 0.0);
    }
    Ok(batch)
}
