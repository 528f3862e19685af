//! IEEE binary16.

use super::{Float, power_of_two};

/// Converts straight from f64: going through f32 would round twice.
#[derive(Clone, Copy, Debug)]
pub struct Half(pub u16);

/// How many more fraction bits an f64 has.
const EXTRA_BITS: u32 = f64::FRACTION_BITS - Half::FRACTION_BITS;

impl Float for Half {
    const FRACTION_BITS: u32 = 10;
    const EXPONENT_BITS: u32 = 5;

    #[inline(always)]
    fn widen(self) -> f64 {
        let size = u64::from(self.0) & !Self::SIGN;
        let bits = if size >= Self::INFINITY_BITS {
            f64::INFINITY_BITS | size << EXTRA_BITS
        } else if self.exponent() == 0 {
            (f64::from(size as u32) * power_of_two(-24)).to_bits()
        } else {
            (size << EXTRA_BITS) + power_of_two(-Self::BIAS).to_bits()
        };
        f64::from_bits(bits | (u64::from(self.0) & Self::SIGN) << 48)
    }

    #[inline(always)]
    fn narrow(value: f64) -> Self {
        let size = value.abs();
        let bits = if value.is_nan() {
            Self::INFINITY_BITS | Self::QUIET | (size.to_bits() >> EXTRA_BITS) & (Self::QUIET - 1)
        } else if size >= 65536.0 {
            Self::INFINITY_BITS
        } else {
            // Adding a number whose last place is the result's lets the host do the rounding,
            // and leaves the result's significand in the low bits.
            let exponent = (size.exponent() - f64::BIAS).max(1 - Self::BIAS);
            let significand = (size + power_of_two(exponent + EXTRA_BITS as i32)).to_bits() & 0xfff;
            (((exponent + Self::BIAS - 1) as u64) << Self::FRACTION_BITS) + significand
        };
        Self((bits | (value.to_bits() >> 48) & Self::SIGN) as u16)
    }

    #[inline(always)]
    fn fused(self, b: Self, c: Self) -> Self {
        Self::narrow(self.widen() * b.widen() + c.widen())
    }

    #[inline(always)]
    fn is_nan(self) -> bool {
        u64::from(self.0) & !Self::SIGN > Self::INFINITY_BITS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_values_widen_exactly() {
        assert_eq!(Half(0x3c00).widen(), 1.0);
        assert_eq!(Half(0xfbff).widen(), -65504.0);
        assert_eq!(Half(0x0001).widen(), 2f64.powi(-24));
        assert_eq!(Half(0x7c00).widen(), f64::INFINITY);
        assert_eq!(Half::narrow(Half(0xfd55).widen()).0, 0xff55);
    }

    #[test]
    fn narrowing_rounds_to_nearest_even_between_all_neighbours() {
        for bits in 0..0x7c00 {
            let low = Half(bits).widen();
            let high = Half(bits + 1).widen().min(65536.0);
            let middle = low.midpoint(high);
            assert_eq!(Half::narrow(-low).0, bits | 0x8000);
            assert_eq!(Half::narrow(middle.next_down()).0, bits);
            assert_eq!(Half::narrow(middle).0, bits + bits % 2);
            assert_eq!(Half::narrow(middle.next_up()).0, bits + 1);
        }
    }
}
