use pointfill::Sequence;
use pointfill::metrics::Comparison;
use pointfill::synthetic::{Damage, markers};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{fill, hide};

const POINTS: usize = 23;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 8,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn results_follow_rotation_translation_scale_and_point_order(
        seed in 0..1000u64,
        angles in prop::array::uniform3(-3.0..3.0f64),
        shift in prop::array::uniform3(-1e3..1e3f64),
        exponent in -20.0..20.0f64,
        stride in 1..POINTS,
    ) {
        let scale = 10f64.powf(exponent);
        let source = |point: usize| point * stride % POINTS;
        let transform = |sequence: &Sequence<f64>| {
            Sequence::from_fn(sequence.shape(), |frame, point, axis| {
                let mut position = sequence.point(frame, source(point)).to_vec();
                for (plane, angle) in angles.iter().enumerate() {
                    let ((sin, cos), next) = (angle.sin_cos(), (plane + 1) % 3);
                    let (u, v) = (position[plane], position[next]);
                    (position[plane], position[next]) = (cos * u - sin * v, sin * u + cos * v);
                }
                scale * (position[axis] + shift[axis])
            })
        };
        let truth = markers(240, POINTS, seed)?;
        let observed = Damage::gaps(0.8, 5..=60).apply(&truth, seed)?;
        let plain = fill(&observed);
        let moved = fill(&hide(&transform(&truth)?, |frame, point| !observed.is_seen(frame, source(point))));
        let difference = Comparison::new(&transform(plain.sequence())?, moved.sequence())?.max_distance();
        prop_assert!(difference < 1e-6 * scale, "{}", difference / scale);
        let ratio = moved.report().expected_error.unwrap() / plain.report().expected_error.unwrap();
        prop_assert!((ratio / scale - 1.0).abs() < 1e-4);
    }
}
