//! Every sample as a line of CSV, written as it arrives.

use std::io::{self, Write};

use super::inert;
use crate::bench::{Batch, BlockCall};
use crate::device::Unit;

/// What all of an image's samples share.
pub struct SampleOrigin<'a> {
    pub image: &'a str,
    pub lanes: u32,
    pub unit: Unit,
}

pub struct RawSamples<W: Write>(csv::Writer<W>);

impl<W: Write> RawSamples<W> {
    pub const TITLES: &str =
        "image,suite,benchmark,call,block,multiprocessor,wave,thread,value,unit\n";

    /// Appends to `out`, which already has [`Self::TITLES`].
    pub fn new(out: W) -> Self {
        Self(csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out))
    }

    pub fn write(&mut self, origin: &SampleOrigin, batch: &Batch) -> io::Result<()> {
        let SampleOrigin { image, lanes, unit } = *origin;
        let benchmark = batch.order.benchmark;
        let names = [image, &benchmark.suite, &benchmark.name].map(inert);
        for BlockCall { index, block, multiprocessor, samples, .. } in batch.block_calls() {
            let place = (index, block, multiprocessor);
            for (thread, sample) in (0u32..).zip(samples) {
                self.0.serialize((&names, place, thread / lanes, thread, sample, unit.name()))?;
            }
        }
        self.0.flush()
    }
}
