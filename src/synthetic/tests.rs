use super::*;
use crate::graph::Graph;
use crate::metrics::{Comparison, distances};
use crate::{Error, Result, Shape};

#[test]
fn surfaces_have_the_asked_size_and_follow_their_seed() -> Result<()> {
    for surface in [body::<f32>, cloth, ocean] {
        for points in [1, 2, 3, 7, 40, 1001] {
            let Animation { sequence, faces } = surface(3, points, 1)?;
            assert_eq!(sequence.shape(), Shape::new(3, points, 3));
            sequence.check_complete("the animation")?;
            let components = Graph::from_faces(points, &faces)?.components();
            assert!(points < 40 || components.iter().all(|&root| root == 0));
        }
        assert_eq!(surface(3, 50, 1)?, surface(3, 50, 1)?);
        assert_ne!(surface(3, 50, 1)?, surface(3, 50, 2)?);
        assert!(matches!(surface(3, 0, 1), Err(Error::InvalidShape { .. })));
    }
    Ok(())
}

#[test]
fn low_rank_has_its_rank() -> Result<()> {
    let matrix = low_rank::<f64>(30, 20, 4, 1)?;
    let values =
        faer::MatRef::from_row_major_slice(matrix.values(), 30, 20).singular_values().unwrap();
    assert!(values[3] > 1.0 && values[4] < 1e-12);
    assert!(low_rank::<f64>(30, 20, 21, 1).is_err());
    Ok(())
}

#[test]
fn damage_keeps_the_asked_share_unchanged() -> Result<()> {
    let truth = particles::<f64>(200, 100, 1)?;
    for (damage, mean_gap) in [
        (Damage::uniform(0.7), 1.3..1.6),
        (Damage::holes(0.7), 20.0..60.0),
        (Damage::gaps(0.7, 8..=12), 8.0..15.0),
    ] {
        let observed = damage.apply(&truth, 2)?;
        assert!((observed.known_share() - 0.7).abs() < 0.02);
        assert_eq!(Comparison::new(&truth, observed.sequence())?.max_distance(), 0.0);
        assert!(mean_gap.contains(&(0.3 * 20_000.0 / observed.gaps().count() as f64)));
    }
    assert!(!Damage::holes(1e-9).apply(&truth, 2)?.sightings().contains(&0));
    assert!(Damage::uniform(f64::NAN).apply(&truth, 2).is_err());
    Ok(())
}

#[test]
fn occlusion_has_its_share_and_its_shape() -> Result<()> {
    let truth = body::<f32>(60, 1000, 1)?.sequence;
    for damage in [Damage::camera, Damage::tracks, Damage::limbs] {
        for known in [0.3, 0.8, 1.0] {
            assert!((damage(known).apply(&truth, 2)?.known_share() - known).abs() < 0.025);
        }
    }
    let tracked = Damage::tracks(0.3).apply(&truth, 2)?;
    assert!(tracked.gaps().all(|gap| gap.frames.start == 0 || gap.frames.end == 60));
    // In the plane, the camera looks along x, and so sees the first of these two walls.
    let place = |_, point: usize, axis| [point % 2, point / 2][axis] as f64;
    let walls = crate::Sequence::from_fn(Shape::new(9, 64, 2), place)?;
    assert_eq!(Damage::camera(0.5).apply(&walls, 2)?.sightings(), [9, 1].repeat(32));
    Ok(())
}

#[test]
fn noise_and_outliers_have_their_size() -> Result<()> {
    let truth = markers::<f64>(200, 40, 1)?;
    let noisy = Damage::uniform(1.0).noise(0.01).apply(&truth, 2)?;
    let rms = Comparison::new(&truth, noisy.sequence())?.rms_distance();
    assert!((rms / 3f64.sqrt() - 0.01).abs() < 3e-4);
    let spiked = Damage::uniform(1.0).outliers(0.1, 1.0).apply(&truth, 2)?;
    let moved = distances(&truth, spiked.sequence())?.iter().filter(|&&d| d > 0.0).count();
    assert!((700..900).contains(&moved));
    Ok(())
}

#[test]
fn labels_are_exchanged_among_however_few_points() -> Result<()> {
    for points in 1..=5 {
        let truth = particles::<f64>(100, points, 1)?;
        let observed = Damage::uniform(1.0).swaps(1).apply(&truth, 2)?;
        let errors = Comparison::new(&truth, observed.sequence())?.per_point();
        let moved = errors.iter().filter(|&&error| error > Some(0.0)).count();
        assert_eq!(moved, if points > 1 { 2 } else { 0 });
    }
    Ok(())
}
