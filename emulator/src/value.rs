//! The types of operands, and how Rust values stand for them.

use crate::float::Half;

/// Decides how many registers an operand spans and what its constants mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    None,
    /// One bit for each lane, or SCC in a scalar instruction.
    Bit,
    B16,
    B32,
    B64,
    /// Differs from `B64` in that its 32-bit literals are sign-extended.
    I64,
    F16,
    F32,
    F64,
    PairB16,
    PairF16,
    PairF32,
    /// Data on its way to or from memory.
    Words(u8),
}

impl Type {
    pub const fn registers(self) -> usize {
        match self {
            Self::None => 0,
            Self::B16 | Self::B32 | Self::F16 | Self::F32 | Self::PairB16 | Self::PairF16 => 1,
            Self::Bit | Self::B64 | Self::I64 | Self::F64 | Self::PairF32 => 2,
            Self::Words(count) => count as usize,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::PairF16 | Self::PairF32)
    }

    pub const fn is_half_word(self) -> bool {
        matches!(self, Self::B16 | Self::F16)
    }
}

/// A Rust type that an instruction's meaning can take or give.
pub trait Value: Copy + Send + Sync + 'static {
    const TYPE: Type;
    /// Ignores the bits beyond its width.
    fn from_raw(bits: u64) -> Self;
    /// Zero-extends.
    fn raw(self) -> u64;
}

/// A carry or a condition as a source.
#[derive(Clone, Copy)]
pub struct Bit(pub bool);

macro_rules! values {
    ($($rust:ty: $type:ident, $from:expr, $to:expr;)*) => {$(
        impl Value for $rust {
            const TYPE: Type = Type::$type;
            #[inline(always)]
            fn from_raw(bits: u64) -> Self {
                $from(bits)
            }
            #[inline(always)]
            fn raw(self) -> u64 {
                $to(self)
            }
        }
    )*};
}

values! {
    (): None, |_| (), |()| 0;
    Bit: Bit, |bits| Bit(bits != 0), |Bit(bit)| u64::from(bit);
    u16: B16, |bits| bits as u16, u64::from;
    i16: B16, |bits| bits as i16, |value| u64::from(value as u16);
    u32: B32, |bits| bits as u32, u64::from;
    i32: B32, |bits| bits as i32, |value| u64::from(value as u32);
    u64: B64, u64::from, u64::from;
    i64: I64, u64::cast_signed, i64::cast_unsigned;
    Half: F16, |bits| Half(bits as u16), |Half(bits)| u64::from(bits);
    f32: F32, |bits| f32::from_bits(bits as u32), |value| u64::from(f32::to_bits(value));
    f64: F64, f64::from_bits, f64::to_bits;
    [u16; 2]: PairB16, unpack, pack;
    [i16; 2]: PairB16, unpack, pack;
    [Half; 2]: PairF16, unpack, pack;
    [f32; 2]: PairF32, unpack, pack;
}

#[inline(always)]
fn unpack<T: Value>(bits: u64) -> [T; 2] {
    [T::from_raw(bits), T::from_raw(bits >> (8 * size_of::<T>()))]
}

#[inline(always)]
fn pack<T: Value>([low, high]: [T; 2]) -> u64 {
    low.raw() | high.raw() << (8 * size_of::<T>())
}

/// What an instruction gives: a value, a flag, or both. A scalar instruction's flag goes to SCC,
/// and a vector instruction's to the lane's bit of a mask.
pub trait Outcome {
    const TYPE: Type;
    const HAS_FLAG: bool;
    fn split(self) -> (u64, bool);
}

impl<T: Value> Outcome for T {
    const TYPE: Type = T::TYPE;
    const HAS_FLAG: bool = false;
    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (self.raw(), false)
    }
}

impl<T: Value> Outcome for (T, bool) {
    const TYPE: Type = T::TYPE;
    const HAS_FLAG: bool = true;
    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (self.0.raw(), self.1)
    }
}

impl Outcome for bool {
    const TYPE: Type = Type::None;
    const HAS_FLAG: bool = true;
    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (0, self)
    }
}

#[inline(always)]
pub fn join(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// The `width` bits of `word` from bit `start` up.
pub const fn field(word: u32, start: u32, width: u32) -> u32 {
    (word >> start) & ((1 << width) - 1)
}

pub const fn flag(word: u32, bit: u32) -> bool {
    field(word, bit, 1) != 0
}
