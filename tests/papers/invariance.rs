//! Results follow the input when it is moved, scaled or renumbered.

use pointfill::{Observations, Sequence};
use proptest::prelude::*;

use crate::support::{all_solvers, cases, cloth, completing_solvers, rms};

fn assert_follows(seed: u64, scale: f64, transform: impl Fn(&Sequence<f64>) -> Sequence<f64>) {
    let observed = cloth::<f64>(18, 49, 0.6, seed).observed;
    let moved = Observations::new(transform(observed.sequence())).unwrap();
    for solver in completing_solvers(None) {
        let expected = transform(solver.solve(&observed).unwrap().sequence());
        let difference = rms(solver.solve(&moved).unwrap().sequence(), &expected) / scale;
        assert!(difference < 1e-6, "{}: {difference}", solver.name());
    }
}

proptest! {
    #![proptest_config(cases(4))]

    #[test]
    fn results_follow_rotation_translation_and_scale(seed in 0..1000u64, yaw in 0.0..6.0f64, pitch in 0.0..6.0f64, shift in -1e4..1e4, exponent in -20.0..20.0) {
        let scale = 10f64.powf(exponent);
        let turn = |a: f64, b: f64, angle: f64| (a * angle.cos() - b * angle.sin(), a * angle.sin() + b * angle.cos());
        assert_follows(seed, scale, |sequence| {
            let coordinate = |frame, point, axis: usize| {
                let position = sequence.point(frame, point);
                let (x, y) = turn(position[0], position[1], yaw);
                let (y, z) = turn(y, position[2], pitch);
                scale * [x + shift, y - 2.0 * shift, z][axis]
            };
            Sequence::from_fn(sequence.shape(), coordinate).unwrap()
        });
    }

    #[test]
    fn results_follow_the_order_of_the_points(seed in 0..1000u64, order in Just(Vec::from_iter(0..49)).prop_shuffle()) {
        assert_follows(seed, 1.0, |sequence| {
            Sequence::from_fn(sequence.shape(), |frame, point, axis| sequence.point(frame, order[point])[axis]).unwrap()
        });
    }

    #[test]
    fn values_under_the_mask_have_no_effect(seed in 0..1000u64, junk in prop::num::f32::ANY) {
        let observed = cloth::<f32>(18, 49, 0.6, seed).observed;
        let mut spoilt = observed.sequence().clone();
        spoilt.values_mut().iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = junk);
        let masked = Observations::with_mask(spoilt, observed.seen()).unwrap();
        for solver in all_solvers(None) {
            let result = solver.solve(&masked).unwrap().into_sequence();
            prop_assert_eq!(&result, &solver.solve(&observed).unwrap().into_sequence());
            let mut pairs = result.values().iter().zip(observed.sequence().values());
            prop_assert!(pairs.all(|(found, given)| given.is_nan() || found.to_bits() == given.to_bits()));
        }
    }
}
