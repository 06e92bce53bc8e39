//! LocalRank and Auto follow the input through rotations, shifts, changes of unit and renumbering.

use pointfill::solvers::{Auto, LocalRank};
use pointfill::synthetic::{self, Damage};
use pointfill::{Observations, Run, Sequence, Solver};
use proptest::prelude::*;

use crate::support::*;

fn moved(
    sequence: &Sequence<f64>,
    angles: [f64; 2],
    shift: f64,
    scale: f64,
    order: &[usize],
) -> Sequence<f64> {
    let turn = |[a, b, c]: [f64; 3], angle: f64| {
        [c, a * angle.cos() - b * angle.sin(), a * angle.sin() + b * angle.cos()]
    };
    let value = |frame, point: usize, axis: usize| {
        let position = sequence.point(frame, order[point]).try_into().unwrap();
        scale * (angles.into_iter().fold(position, turn)[axis] + shift)
    };
    Sequence::from_fn(sequence.shape(), value).unwrap()
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn results_follow_rotation_translation_scale_and_point_order(
        seed in 0..1000u64,
        holes: bool,
        angles in [0.0..6.3, 0.0..6.3],
        shift in -1e3..1e3,
        exponent in -20.0..20.0f64,
    ) {
        let truth = synthetic::body::<f64>(30, 400, seed).unwrap().sequence;
        let observed = if holes { Damage::holes(0.7) } else { Damage::uniform(0.5) }.apply(&truth, seed).unwrap();
        let (scale, order) = (10f64.powf(exponent), permutation(400, seed));
        let other = Observations::new(moved(observed.sequence(), angles, shift, scale, &order)).unwrap();
        for solver in [&LocalRank::default() as &dyn Solver<f64>, &Auto::default()] {
            let [plain, other] = [&observed, &other].map(|observed| solver.solve(observed).unwrap());
            let expected = moved(plain.sequence(), angles, shift, scale, &order);
            let difference = rms_where(&expected, other.sequence(), |_, _| true) / scale;
            prop_assert!(difference < 1e-7, "{}: {difference:e}", solver.name());
            let [plain, other] = [plain, other].map(|solution| solution.report().expected_error.unwrap());
            prop_assert!((other / scale / plain - 1.0).abs() < 0.05);
        }
    }

    #[test]
    fn values_under_the_mask_have_no_effect(seed in 0..1000u64, junk in prop::num::f32::ANY) {
        // A borrowed sequence is read as it lies, so these values do reach the solver's input.
        let observed = uniform(&body(20, 300, seed), 0.5);
        let mut junked = observed.sequence().clone();
        for (entry, point) in junked.values_mut().chunks_mut(3).enumerate().filter(|(_, point)| point[0].is_nan()) {
            point.fill(junk);
            point[entry % 3] = f32::NAN;
        }
        let found = Auto::default().solve_borrowed(junked.as_ref(), Run::default()).unwrap();
        prop_assert_eq!(found.into_sequence(), pointfill::fill(&observed).unwrap().into_sequence());
    }
}
