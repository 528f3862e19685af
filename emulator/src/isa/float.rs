//! Vector floating-point arithmetic.

use super::lanes::execute;
use super::{Family, Form, Table, VOP1, VOP2};
use crate::float::{
    Float, Half, add, apply, division, flush_denormal, fma, fraction, frexp, ldexp, max, median,
    min, multiply, subtract, two_over_pi,
};
use crate::registers::VCC;

pub(super) fn define(table: &mut Table) {
    arithmetic::<Half>(table, "f16", [VOP2 + 31, VOP2 + 34, VOP2 + 46, VOP2 + 45, 518, 519]);
    arithmetic::<f32>(table, "f32", [VOP2 + 1, VOP2 + 5, VOP2 + 10, VOP2 + 11, 459, 478]);
    arithmetic::<f64>(table, "f64", [640, 641, 642, 643, 460, 479]);
    narrow_arithmetic::<Half>(table, "f16", VOP2 + 32, 500);
    narrow_arithmetic::<f32>(table, "f32", VOP2 + 2, 464);
    rounding::<Half>(table, "f16", [70, 69, 71, 68, 72, 66]);
    rounding::<f32>(table, "f32", [28, 29, 30, 31, 27, 52]);
    rounding::<f64>(table, "f64", [23, 24, 25, 26, 50, 49]);
    division_steps::<f32>(table, "f32", 480);
    division_steps::<f64>(table, "f64", 481);
    fused_forms(table);
    exponents(table);
    approximations(table);
}

fn arithmetic<F: Float>(table: &mut Table, suffix: &str, codes: [u32; 6]) {
    let name = |stem| format!("v_{stem}_{suffix}");
    table.binary(codes[0], &name("add"), add::<F>);
    table.binary(codes[1], &name("mul"), multiply::<F>);
    table.binary(codes[2], &name("min"), min::<F>);
    table.binary(codes[3], &name("max"), max::<F>);
    table.ternary(codes[4], &name("fma"), fma::<F>);
    table.ternary(codes[5], &name("div_fixup"), division::fix_up::<F>);
}

/// What f64 lacks.
fn narrow_arithmetic<F: Float>(table: &mut Table, suffix: &str, sub: u32, min3: u32) {
    let name = |stem| format!("v_{stem}_{suffix}");
    table.binary(sub, &name("sub"), subtract::<F>);
    table.binary(sub + 1, &name("subrev"), |a: F, b| subtract(b, a));
    table.ternary(min3, &name("min3"), |a: F, b, c| min(min(a, b), c));
    table.ternary(min3 + 3, &name("max3"), |a: F, b, c| max(max(a, b), c));
    table.ternary(min3 + 6, &name("med3"), median::<F>);
}

fn rounding<F: Float>(table: &mut Table, suffix: &str, codes: [u32; 6]) {
    let name = |stem| format!("v_{stem}_{suffix}");
    let codes = codes.map(|code| VOP1 + code);
    table.unary(codes[0], &name("trunc"), |a: F| apply(a, f64::trunc));
    table.unary(codes[1], &name("ceil"), |a: F| apply(a, f64::ceil));
    table.unary(codes[2], &name("rndne"), |a: F| apply(a, f64::round_ties_even));
    table.unary(codes[3], &name("floor"), |a: F| apply(a, f64::floor));
    table.unary(codes[4], &name("fract"), fraction::<F>);
    table.unary(codes[5], &name("frexp_mant"), |a: F| frexp(a).0);
}

fn division_steps<F: Float>(table: &mut Table, suffix: &str, scale: u32) {
    table.ternary(scale, &format!("v_div_scale_{suffix}"), division::scale::<F>);
    let name = format!("v_div_fmas_{suffix}");
    let op = table.local(Family::Vector, scale + 2, &name, |wave, instruction| {
        let unbalanced = wave.registers.pair(VCC);
        if unbalanced & wave.registers.exec() == 0 {
            execute(wave, instruction, |_, a: F, b, c| fma(a, b, c));
        } else {
            execute(wave, instruction, |lane, a: F, b, c| {
                division::fma_and_unscale(a, b, c, unbalanced >> lane & 1 != 0)
            });
        }
    });
    op.operands(F::TYPE, &[F::TYPE; 3]);
}

fn fused_forms(table: &mut Table) {
    table.ternary(VOP2 + 4, "v_fmac_f64", fma::<f64>).form(Form::Accumulates);
    table.ternary(VOP2 + 59, "v_fmac_f32", fma::<f32>).form(Form::Accumulates);
    table.ternary(VOP2 + 23, "v_fmamk_f32", fma::<f32>).form(Form::LiteralSecond);
    table.ternary(VOP2 + 24, "v_fmaak_f32", fma::<f32>).form(Form::LiteralThird);
}

fn exponents(table: &mut Table) {
    table.binary(VOP2 + 51, "v_ldexp_f16", |a: Half, by: i16| ldexp(a, by.into()));
    table.binary(648, "v_ldexp_f32", ldexp::<f32>);
    table.binary(644, "v_ldexp_f64", ldexp::<f64>);
    table.unary(VOP1 + 67, "v_frexp_exp_i16_f16", |a: Half| frexp(a).1 as i16);
    table.unary(VOP1 + 51, "v_frexp_exp_i32_f32", |a: f32| frexp(a).1);
    table.unary(VOP1 + 48, "v_frexp_exp_i32_f64", |a: f64| frexp(a).1);
    table.binary(658, "v_trig_preop_f64", two_over_pi::segment);
}

/// AMD specifies only a bound on their error. These are as close as f64 arithmetic gets, and the
/// same on every host.
fn approximations(table: &mut Table) {
    let reciprocal = |a: f64| 1.0 / a;
    let reciprocal_root = |a: f64| 1.0 / a.sqrt();
    approximation(table, "rcp", [61, 34], reciprocal);
    approximation(table, "rsq", [63, 36], reciprocal_root);
    approximation(table, "sqrt", [62, 39], f64::sqrt);
    approximation(table, "exp", [65, 32], libm::exp2);
    approximation(table, "log", [64, 33], libm::log2);
    table.unary(VOP1 + 35, "v_rcp_iflag_f32", move |a| without_denormals(a, reciprocal));
    table.unary(VOP1 + 37, "v_rcp_f64", move |a: f64| apply(a, reciprocal));
    table.unary(VOP1 + 38, "v_rsq_f64", move |a: f64| apply(a, reciprocal_root));
    table.unary(VOP1 + 40, "v_sqrt_f64", |a: f64| apply(a, f64::sqrt));
}

fn approximation(
    table: &mut Table,
    stem: &str,
    [f16, f32]: [u32; 2],
    function: impl Fn(f64) -> f64 + Copy + Send + Sync + 'static,
) {
    table.unary(VOP1 + f16, &format!("v_{stem}_f16"), move |a: Half| apply(a, function));
    table.unary(VOP1 + f32, &format!("v_{stem}_f32"), move |a| without_denormals(a, function));
}

#[inline(always)]
fn without_denormals(value: f32, function: impl Fn(f64) -> f64) -> f32 {
    flush_denormal(apply(flush_denormal(value), function))
}
