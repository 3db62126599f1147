//! The 16-bit floating-point format: a sign, 5 bits of exponent and 10 of fraction.

const SIGN: u16 = 0x8000;
const INFINITY: u16 = 0x7c00;
const NAN: u16 = 0x7fff;
const LOWEST_EXPONENT: i32 = -14;

#[inline]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// The bits of the nearest half. A tie goes to the even one, and anything from 65,520 up to infinity.
#[inline]
pub fn nearest(value: f64) -> u16 {
    let (sign, size) = ((value.to_bits() >> 48) as u16 & SIGN, value.abs());
    if size < 65_536.0 {
        let exponent = ((size.to_bits() >> 52) as i32 - 1023).max(LOWEST_EXPONENT);
        // The sum's last place is the half's, so the addition does the rounding, and leaves the result in its low bits.
        let significand = (size + power_of_two(exponent + 42)).to_bits() as u16;
        sign | ((((exponent - LOWEST_EXPONENT) as u16) << 10) + significand)
    } else if value.is_nan() {
        NAN
    } else {
        sign | INFINITY
    }
}

/// The value of the half with these bits.
#[inline]
pub fn value(bits: u16) -> f64 {
    let fraction = f64::from(bits & 0x3ff);
    let size = match (bits & INFINITY) >> 10 {
        0 => fraction * power_of_two(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        field => (1024.0 + fraction) * power_of_two(i32::from(field) - 25),
    };
    f64::from_bits(size.to_bits() | u64::from(bits & SIGN) << 48)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_landmarks_have_their_values() {
        assert_eq!([0x3c00, 0xc000, 0x7bff, 0x0001].map(value), [1.0, -2.0, 65_504.0, 1.0 / 16_777_216.0]);
        assert_eq!([65_519.9, 65_520.0, -1e300, -1e-300, f64::NAN].map(nearest), [0x7bff, INFINITY, 0xfc00, SIGN, NAN]);
        assert!(value(0x7c01).is_nan() && value(0xfc00) == f64::NEG_INFINITY);
    }

    #[test]
    fn every_gap_is_split_at_its_middle_and_a_tie_goes_to_the_even_side() {
        for low in 0..0x7bff {
            let middle = (value(low) + value(low + 1)) / 2.0;
            let rounded = [value(low), middle.next_down(), middle, middle.next_up()].map(nearest);
            assert_eq!(rounded, [low, low, low + low % 2, low + 1]);
        }
    }
}
