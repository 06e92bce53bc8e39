use super::axis::{Axis, Scale};
use super::*;
use crate::synthetic::Damage;
use crate::{Error, Observations, Result, Sequence, Shape};

fn count(picture: &Picture, test: impl Fn([i32; 4]) -> bool) -> usize {
    picture.pixels().iter().filter(|pixel| test(pixel.map(i32::from))).count()
}

fn is_red([red, green, blue, _]: [i32; 4]) -> bool {
    red > 2 * green && red > 2 * blue
}

#[test]
fn the_nearer_face_hides_the_farther_in_either_order() -> Result<()> {
    let corners = [[-1.0, 0.0], [1.0, 0.0], [0.0, 2.0]];
    let sequence = Sequence::from_fn(Shape::new(1, 6, 3), |_, point, axis| {
        *corners[point % 3].get(axis).unwrap_or(&(0.01 * (point / 3) as f64))
    })?;
    let panel = Panel::heat_map("", &sequence, 0, &[0.0, 0.0, 0.0, 1.0, 1.0, 1.0])?;
    for faces in [[[0, 1, 2], [3, 4, 5]], [[5, 4, 3], [0, 1, 2]]] {
        let scene = Scene::default().panel(panel.clone()).faces(&faces);
        assert!(count(&scene.draw()?, is_red) > 100_000);
        assert!(count(&scene.turn(180.0).draw()?, is_red) < 5000);
    }
    Ok(())
}

#[test]
fn any_coordinates_scale_and_degeneracy_show_the_points() -> Result<()> {
    for (points, dims) in [(1, 3), (30, 1), (30, 2), (30, 3)] {
        for scale in [0.0, 1e-30, 1.0, 1e30] {
            let truth = Sequence::from_fn(Shape::new(2, points, dims), |_, point, axis| {
                scale * ((point * (axis + 2)) as f32).sin()
            })?;
            let seen: Vec<bool> = (0..2 * points).map(|entry| entry >= points).collect();
            let observed = Observations::with_mask(truth.clone(), &seen)?;
            let picture = Scene::before_and_after(&observed, &truth, 0)?.draw()?;
            assert!(count(&picture, |[red, _, blue, _]| red > 2 * blue) > 100);
            let nothing =
                Scene::default().panel(Panel::plain("", observed.sequence(), 0)?).draw()?;
            assert_eq!(count(&nothing, |pixel| pixel != [255; 4]), 0);
        }
    }
    Ok(())
}

#[test]
fn bad_input_is_refused() -> Result<()> {
    let sequence = Sequence::from_fn(Shape::new(2, 3, 3), |_, point, _| point as f64)?;
    assert!(Panel::plain("", &sequence, 2).is_err());
    assert!(Panel::heat_map("", &sequence, 0, &[1.0]).is_err());
    assert!(Scene::default().draw().is_err());
    let scene = Scene::default().panel(Panel::plain("", &sequence, 0)?).faces(&[[0, 1, 3]]);
    assert!(matches!(scene.draw(), Err(Error::VertexOutOfRange { vertex: 3, .. })));
    assert!(Plot::new("", "", "").line("", [(0.0, f64::NAN)]).draw().is_err());
    assert!(gap_chart(&Damage::uniform(0.5).apply(&sequence, 0)?, &["one".into()]).is_err());
    Ok(())
}

#[test]
fn one_missing_point_shows_in_a_long_recording() -> Result<()> {
    let mut sequence = Sequence::from_fn(Shape::new(100_000, 2, 1), |_, _, _| 0f32)?;
    let labels = ["=Größe\n<b>".repeat(1000), String::new()];
    let warm = |sequence: &Sequence<f32>| -> Result<usize> {
        let chart = gap_chart(&Observations::new(sequence.clone())?, &labels)?;
        assert!(chart.width() < 1500);
        Ok(count(&chart, |[red, _, blue, _]| red > blue + 50))
    };
    let complete = warm(&sequence)?;
    sequence.point_mut(77_777, 1)[0] = f32::NAN;
    assert_eq!(warm(&sequence)? - complete, 119);
    Ok(())
}

#[test]
fn ticks_are_round_and_in_place() {
    let texts =
        |axis: Axis| Vec::from_iter(axis.ticks().into_iter().map(|(_, text)| text)).join(" ");
    assert_eq!(texts(Axis::new(0.0, 0.35, Scale::Linear)), "0 0.05 0.1 0.15 0.2 0.25 0.3 0.35");
    assert_eq!(texts(Axis::new(-0.5, 2.5, Scale::Count)), "0 1 2");
    assert_eq!(texts(Axis::new(3e-7, 2e-3, Scale::Logarithmic)), "1e−6 1e−5 1e−4 1e−3");
    assert_eq!(Axis::new(1.0, 1e4, Scale::Logarithmic).ticks()[1], (0.25, "10".into()));
}

#[test]
fn plots_show_flat_tiny_and_zero_values() -> Result<()> {
    for heights in [[0.0, 0.0, 0.0], [1e-200, 0.0, 1e200], [-1.0, 5.0, 1e9], [7.0, 7.0, 7.0]] {
        let picture =
            Plot::new("", "", "").line("", [0.0, 1.0, 2.0].into_iter().zip(heights)).draw()?;
        assert!(count(&picture, |[red, _, blue, _]| blue > red + 100) > 1000);
    }
    Ok(())
}
