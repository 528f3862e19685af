//! The table behind `v_trig_preop_f64`, with which large arguments of sin and cos are reduced.

use super::{Float, ldexp};

/// The first 1201 bits after the binary point.
const BITS: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b0000,
];

/// The `index`th run of 53 bits of 2/pi, after those that only add whole turns to `argument`.
pub fn segment(argument: f64, index: u32) -> f64 {
    let skipped = 53 * (index % 32) as i32 + (argument.exponent() - 1077).max(0);
    let word = |index: i32| u128::from(BITS.get(index as usize).copied().unwrap_or(0));
    let window = word(skipped / 64) << 64 | word(skipped / 64 + 1);
    let bits = (window << (skipped % 64) >> (128 - 53)) as u64;
    // For the largest arguments the segment would be denormal, so it comes scaled up.
    let boost = if argument.exponent() >= 1968 { 128 } else { 0 };
    ldexp(bits as f64, boost - 53 - skipped)
}
