//! What atomic operations compute, in global memory and in LDS alike.

use crate::float::add;
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Swap,
    CompareSwap,
    Add,
    Subtract,
    SignedMin,
    UnsignedMin,
    SignedMax,
    UnsignedMax,
    And,
    Or,
    Xor,
    Increment,
    Decrement,
    FloatAdd,
}

impl Atomic {
    /// The new value of a word of `size` bytes. Only `CompareSwap` uses `expected`.
    #[inline(always)]
    pub fn apply(self, size: usize, old: u64, data: u64, expected: u64) -> u64 {
        let signed = |value: &u64| (value << (64 - 8 * size)).cast_signed();
        match self {
            Self::CompareSwap if old != expected => old,
            Self::Swap | Self::CompareSwap => data,
            Self::Add => old.wrapping_add(data),
            Self::Subtract => old.wrapping_sub(data),
            Self::SignedMin => std::cmp::min_by_key(old, data, signed),
            Self::UnsignedMin => old.min(data),
            Self::SignedMax => std::cmp::max_by_key(old, data, signed),
            Self::UnsignedMax => old.max(data),
            Self::And => old & data,
            Self::Or => old | data,
            Self::Xor => old ^ data,
            Self::Increment if old >= data => 0,
            Self::Increment => old + 1,
            Self::Decrement if old == 0 || old > data => data,
            Self::Decrement => old - 1,
            Self::FloatAdd if size == 4 => add(f32::from_raw(old), f32::from_raw(data)).raw(),
            Self::FloatAdd => add(f64::from_raw(old), f64::from_raw(data)).raw(),
        }
    }
}
