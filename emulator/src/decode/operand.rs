//! The nine-bit codes that name sources.

use crate::float::{Float, Half};
use crate::instruction::Operand;
use crate::value::{Type, Value};
use crate::wave::{PRIVATE_APERTURE, SHARED_APERTURE};

pub const SHARED_BASE: u8 = 235;
pub const PRIVATE_BASE: u8 = 237;
/// The value is the word after the instruction.
pub const LITERAL: u8 = 255;

/// Codes 240 and up. The hardware's 1/(2 pi) is rounded down.
pub const INLINE_FLOATS: [f64; 9] =
    [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532];

/// `literal` is the word after the instruction, if its encoding allows one.
pub fn source(code: u32, of: Type, literal: Option<u32>) -> Option<Operand> {
    if of == Type::None {
        return Some(Operand::None);
    }
    let Ok(code) = u8::try_from(code) else {
        return (of != Type::Bit).then_some(vector(code - 256));
    };
    let bits = match code {
        0..=127 => return Some(Operand::Scalar(code)),
        128..=192 => u64::from(code - 128),
        193..=208 => (192 - i64::from(code)).raw(),
        SHARED_BASE => SHARED_APERTURE,
        PRIVATE_BASE => PRIVATE_APERTURE,
        240..=248 => {
            let value = INLINE_FLOATS[usize::from(code - 240)];
            match of {
                Type::F16 | Type::PairF16 => Half::narrow(value).raw(),
                Type::F64 | Type::B64 | Type::I64 => value.raw(),
                _ => f32::narrow(value).raw(),
            }
        }
        LITERAL => match of {
            Type::F64 => u64::from(literal?) << 32,
            Type::I64 => i64::from(literal?.cast_signed()).raw(),
            _ => literal?.into(),
        },
        _ => return None,
    };
    Some(Operand::Constant { code, bits })
}

pub fn vector(number: u32) -> Operand {
    Operand::Vector(number as u16)
}

/// The scalar register `number`, unless the operation has no such operand.
pub fn scalar_if_used(number: u32, of: Type) -> Operand {
    match of {
        Type::None => Operand::None,
        _ => Operand::Scalar(number as u8),
    }
}

pub fn vector_if_used(number: u32, of: Type) -> Operand {
    match of {
        Type::None => Operand::None,
        _ => vector(number),
    }
}

/// The size of a one-word instruction with these sources.
pub fn size_with_literal(sources: &[Operand]) -> u8 {
    let is_literal = |source: &Operand| matches!(source, Operand::Constant { code: LITERAL, .. });
    if sources.iter().any(is_literal) { 8 } else { 4 }
}
