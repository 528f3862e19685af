//! Conversions. Those to integers truncate, saturate and turn a NaN into 0, as Rust's `as` does.

use super::{Table, VOP1};
use crate::float::{Float, Half};

pub(super) fn define(table: &mut Table) {
    table.unary(VOP1 + 10, "v_cvt_f16_f32", convert::<f32, Half>);
    table.unary(VOP1 + 11, "v_cvt_f32_f16", convert::<Half, f32>);
    table.unary(VOP1 + 15, "v_cvt_f32_f64", convert::<f64, f32>);
    table.unary(VOP1 + 16, "v_cvt_f64_f32", convert::<f32, f64>);

    table.unary(VOP1 + 3, "v_cvt_i32_f64", |a: f64| a as i32);
    table.unary(VOP1 + 21, "v_cvt_u32_f64", |a: f64| a as u32);
    table.unary(VOP1 + 8, "v_cvt_i32_f32", |a: f32| a as i32);
    table.unary(VOP1 + 7, "v_cvt_u32_f32", |a: f32| a as u32);
    table.unary(VOP1 + 60, "v_cvt_i16_f16", |a: Half| a.widen() as i16);
    table.unary(VOP1 + 59, "v_cvt_u16_f16", |a: Half| a.widen() as u16);

    table.unary(VOP1 + 4, "v_cvt_f64_i32", |a: i32| f64::from(a));
    table.unary(VOP1 + 22, "v_cvt_f64_u32", |a: u32| f64::from(a));
    table.unary(VOP1 + 5, "v_cvt_f32_i32", |a: i32| a as f32);
    table.unary(VOP1 + 6, "v_cvt_f32_u32", |a: u32| a as f32);
    table.unary(VOP1 + 58, "v_cvt_f16_i16", |a: i16| Half::narrow(a.into()));
    table.unary(VOP1 + 57, "v_cvt_f16_u16", |a: u16| Half::narrow(a.into()));
    for byte in 0..4 {
        let name = format!("v_cvt_f32_ubyte{byte}");
        table.unary(VOP1 + 17 + byte, &name, move |a: u32| f32::from((a >> (8 * byte)) as u8));
    }
    table.binary(672, "v_pack_b32_f16", |low: Half, high: Half| [low, high]);
}

#[inline(always)]
pub fn convert<From: Float, To: Float>(value: From) -> To {
    let converted = To::narrow(value.widen());
    if value.is_nan() { converted.quieted() } else { converted }
}
