//! Elementary functions that vectorise, unlike the standard library's.

/// The Matérn 3/2 kernel, (1 + x)e⁻ˣ.
#[inline(always)]
pub(crate) fn matern(distance: f64) -> f64 {
    (1.0 + distance.min(NEGLIGIBLE)) * decay(distance)
}

/// Past this, e⁻ˣ is lost in the noise.
const NEGLIGIBLE: f64 = 32.0;

/// e⁻ˣ for x ≥ 0, to within 10⁻⁸.
#[inline(always)]
pub(crate) fn decay(x: f64) -> f64 {
    let y = x.min(NEGLIGIBLE) * (-1.0 / 128.0);
    let mut power = 1.0 + y * (1.0 + y * (0.5 + y * (1.0 / 6.0 + y * (1.0 / 24.0))));
    for _ in 0..7 {
        power *= power;
    }
    power
}

/// How far the mantissa bulges from its logarithm, as a parabola.
const BULGE: f32 = 0.344;
const MANTISSA: f32 = (1 << 23) as f32;

/// The base-2 logarithm, to within 0.01.
#[inline(always)]
pub(crate) fn log2(value: f32) -> f32 {
    let linear = value.to_bits() as i32 as f32 / MANTISSA - 127.0;
    let fraction = (value.to_bits() & ((1 << 23) - 1)) as i32 as f32 / MANTISSA;
    linear + BULGE * fraction * (1.0 - fraction)
}

/// 2ˣ for x between ±120, to within 1%.
#[inline(always)]
pub(crate) fn exp2(x: f32) -> f32 {
    // Adding this rounds to a whole number in the lowest bits. A cast would not vectorise.
    const ROUND: f32 = 1.5 * MANTISSA;
    let x = x.clamp(-120.0, 120.0);
    let rounded = (x - 0.5) + ROUND;
    let fraction = x - (rounded - ROUND);
    let mantissa = 1.0 + fraction - BULGE * fraction * (1.0 - fraction);
    f32::from_bits(mantissa.to_bits().wrapping_add(rounded.to_bits() << 23))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_quick_logarithm_and_power_are_within_their_bounds() {
        for step in -3000..3000 {
            let value = 1.01f32.powi(step);
            assert!((super::log2(value) - value.log2()).abs() < 0.01, "{value}");
            assert!((super::exp2(value.log2()) / value - 1.0).abs() < 0.01, "{value}");
        }
    }
}
