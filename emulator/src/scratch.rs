//! The stacks of a wave's lanes.

use crate::fault::Cause;
use crate::registers::Row;

/// Interleaved by words, as on hardware: lanes mostly use the same offset, which is then one row.
pub struct Scratch {
    /// Grows as it is touched, since most waves use little of what they may.
    rows: Vec<Row>,
    bytes_per_lane: u32,
}

impl Scratch {
    pub fn new(bytes_per_lane: u32) -> Self {
        Self { rows: Vec::new(), bytes_per_lane: bytes_per_lane.next_multiple_of(4) }
    }

    /// The rows that hold `size` bytes at `offset`.
    #[inline(always)]
    pub fn rows(&mut self, offset: u32, size: usize) -> Result<&mut [Row], Cause> {
        let rows = offset as usize / 4..(offset as usize + size).div_ceil(4);
        if rows.end > self.rows.len() {
            self.grow(offset, rows.end)?;
        }
        Ok(&mut self.rows[rows])
    }

    #[cold]
    fn grow(&mut self, offset: u32, rows: usize) -> Result<(), Cause> {
        let size = self.bytes_per_lane;
        if 4 * rows > size as usize {
            return Err(Cause::StackOverflow { offset, size });
        }
        self.rows.resize(rows, Row::ZERO);
        Ok(())
    }

    #[inline(always)]
    pub fn load<const SIZE: usize>(
        &mut self,
        lane: usize,
        offset: u32,
    ) -> Result<[u8; SIZE], Cause> {
        let (rows, skip) = (self.rows(offset, SIZE)?, offset as usize % 4);
        let mut bytes = [0; SIZE];
        if skip == 0 && SIZE.is_multiple_of(4) {
            for (index, word) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
                *word = rows[index][lane].to_le_bytes();
            }
        } else {
            for (at, byte) in (skip..).zip(&mut bytes) {
                *byte = (rows[at / 4][lane] >> (8 * (at % 4))) as u8;
            }
        }
        Ok(bytes)
    }

    #[inline(always)]
    pub fn store<const SIZE: usize>(
        &mut self,
        lane: usize,
        offset: u32,
        bytes: [u8; SIZE],
    ) -> Result<(), Cause> {
        let (rows, skip) = (self.rows(offset, SIZE)?, offset as usize % 4);
        if skip == 0 && SIZE.is_multiple_of(4) {
            for (index, &word) in bytes.as_chunks().0.iter().enumerate() {
                rows[index][lane] = u32::from_le_bytes(word);
            }
        } else {
            for (at, byte) in (skip..).zip(bytes) {
                let (word, shift) = (&mut rows[at / 4][lane], 8 * (at % 4));
                *word = *word & !(0xff << shift) | u32::from(byte) << shift;
            }
        }
        Ok(())
    }
}
