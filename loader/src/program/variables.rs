//! Carrying what a program has written to its variables over to another loading of it.

use super::setup::Instance;
use crate::device::{Device, DeviceError};
use crate::image::Variable;

/// A process's device addresses all lie closer together than this, and other data seldom falls there.
const ADDRESS_SPREAD: u64 = 1 << 40;

/// The contents of an instance's variables.
pub struct Snapshot(Vec<Contents>);

struct Contents {
    address: u64,
    bytes: Vec<u8>,
}

impl Snapshot {
    pub fn take(
        device: &dyn Device,
        instance: &Instance,
        variables: &[Variable],
    ) -> Result<Self, DeviceError> {
        let read = |variable: &Variable| {
            let address = instance.module.symbol(&variable.symbol)?.wrapping_add(variable.offset);
            let mut bytes = vec![0; variable.bytes as usize];
            device.read(address, &mut bytes).map(|()| Contents { address, bytes })
        };
        variables.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    /// What has been written since, unless that includes an address. An address would lead back to
    /// this instance, or to a heap that may.
    pub fn changes(&self, device: &dyn Device) -> Result<Option<Changes>, DeviceError> {
        let mut changes = Vec::new();
        for (variable, Contents { address, bytes: before }) in self.0.iter().enumerate() {
            let mut now = vec![0; before.len()];
            device.read(*address, &mut now)?;
            let is_changed = |word: usize| now.chunks(8).nth(word) != before.chunks(8).nth(word);
            let words: Vec<_> =
                (0..now.len().div_ceil(8)).filter(|&word| is_changed(word)).collect();
            let is_address = |&word: &usize| {
                let value = now[8 * word..].first_chunk().copied().map(u64::from_le_bytes);
                value.is_some_and(|value| value.abs_diff(*address) < ADDRESS_SPREAD)
            };
            if words.iter().any(is_address) {
                return Ok(None);
            } else if !words.is_empty() {
                changes.push(Change { variable, words, bytes: now });
            }
        }
        Ok(Some(Changes(changes)))
    }

    /// Makes the same changes in the instance that this was taken of. Its own addresses stay.
    pub fn apply(&self, device: &dyn Device, changes: &Changes) -> Result<(), DeviceError> {
        changes.0.iter().try_for_each(|Change { variable, words, bytes: changed }| {
            let Contents { address, bytes } = &self.0[*variable];
            let mut bytes = bytes.clone();
            for word in words {
                let range = 8 * word..bytes.len().min(8 * word + 8);
                bytes[range.clone()].copy_from_slice(&changed[range]);
            }
            device.write(*address, &bytes)
        })
    }
}

pub struct Changes(Vec<Change>);

struct Change {
    variable: usize,
    /// Which of its 8-byte words have changed.
    words: Vec<usize>,
    /// All of it, as it is now.
    bytes: Vec<u8>,
}
