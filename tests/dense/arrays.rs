//! Borrowed input, and the arrays of other crates.

use pointfill::linalg::faer::Mat;
use pointfill::solvers::{Auto, Copc};
use pointfill::{Error, Run, Sequence, SequenceRef, Shape, Solver};

use crate::support::*;

fn numbered(dims: usize) -> Sequence<f64> {
    Sequence::from_fn(Shape::new(5, 4, dims), |frame, point, axis| {
        (100 * frame + 10 * point + axis) as f64
    })
    .unwrap()
}

#[test]
fn a_borrowed_sequence_is_filled_like_an_owned_one() {
    let observed = uniform(&body(20, 100, 1), 0.6);
    // faer pads each column, so the frames of this view are not adjacent.
    let padded = observed.sequence().as_mat().transpose().to_owned();
    for solver in [&Auto::default() as &dyn Solver<f32>, &Copc::default()] {
        let borrowed = solver
            .solve_borrowed(SequenceRef::from_mat(padded.transpose(), 3).unwrap(), Run::default());
        assert_eq!(borrowed.unwrap().sequence(), solver.solve(&observed).unwrap().sequence());
    }
    let infinite = SequenceRef::new(&[1.0, f32::INFINITY], Shape::new(2, 1, 1)).unwrap();
    assert_eq!(
        Copc::default().solve_borrowed(infinite, Run::default()).unwrap_err(),
        Error::Infinite { frame: 1, point: 0 }
    );
}

#[test]
fn matrices_convert_both_ways_in_any_number_of_coordinates() {
    for dims in 1..=3 {
        let sequence = numbered(dims);
        let by_column = Mat::from_fn(5, 4 * dims, |frame, column| {
            (100 * frame + 10 * (column / dims) + column % dims) as f64
        });
        assert_eq!(sequence.as_mat(), by_column);
        assert_eq!(Sequence::from_mat(by_column.as_ref(), dims).unwrap(), sequence);
        assert_eq!(
            SequenceRef::from_mat(by_column.as_ref(), dims).unwrap_err(),
            Error::NotContiguous
        );
        let borrowed = SequenceRef::from_mat(sequence.as_mat(), dims).unwrap();
        assert!(std::ptr::eq(borrowed.point(3, 2), sequence.point(3, 2)));
    }
    let column = Mat::from_fn(3, 1, |frame, _| frame as f64);
    assert_eq!(SequenceRef::from_mat(column.as_ref(), 1).unwrap().frame(2), [2.0]);
    assert!(matches!(Sequence::from_mat(column.as_ref(), 2), Err(Error::InvalidParameter { .. })));
}

#[cfg(feature = "ndarray")]
#[test]
fn arrays_convert_both_ways_in_any_number_of_coordinates() {
    use ndarray::{Array3, ShapeBuilder};
    for dims in 1..=3 {
        let sequence = numbered(dims);
        let fortran = Array3::from_shape_fn((5, 4, dims).f(), |(frame, point, axis)| {
            (100 * frame + 10 * point + axis) as f64
        });
        assert_eq!(sequence.as_array(), fortran);
        assert_eq!(Sequence::try_from(fortran.view()).unwrap(), sequence);
        assert_eq!(SequenceRef::try_from(fortran.view()).unwrap_err(), Error::NotContiguous);
        assert!(std::ptr::eq(
            SequenceRef::try_from(sequence.as_array()).unwrap().frame(1),
            sequence.frame(1)
        ));
        assert_eq!(Array3::from(sequence), fortran);
    }
}
