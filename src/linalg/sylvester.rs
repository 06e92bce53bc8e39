//! The generalised Sylvester operator of the papers' Y-step.

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;
use sprs::CsMat;

use super::dense::copy;
use super::panel::Panel;
use super::roughness::Roughness;
use super::{ConjugateGradient, Convergence};
use crate::error::{check, check_count, check_non_negative, check_size};
use crate::scalar::precompiled;
use crate::{Result, Scalar};

/// The operator Y ↦ W∘Y + γc·Y·LcᵀLc + γr·LrᵀLr·Y, applied without forming its Kronecker matrix.
/// In the papers W is the mask plus ρ, and Lc and Lr are graph Laplacians.
///
/// ```
/// use pointfill::graph::{Graph, Laplacian};
/// use pointfill::linalg::{ConjugateGradient, Sylvester, faer::{Mat, mat}};
///
/// // Three points in a chain, of which the middle one is missing.
/// let laplacian = Graph::chain(3)?.laplacian(Laplacian::Combinatorial);
/// let system = Sylvester::new(mat![[1.0_f64, 0.0, 1.0]].as_ref())?.columns(1e-3, &laplacian)?;
/// let mut y = Mat::zeros(1, 3);
/// system.solve(mat![[2.0, 0.0, 4.0]].as_ref(), y.as_mut(), &mut ConjugateGradient::default())?;
/// assert!((y[(0, 1)] - 3.0).abs() < 1e-9);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Sylvester<T: Scalar> {
    weights: Panel<T>,
    roughness: Roughness<T>,
}

impl<T: Scalar> Sylvester<T> {
    /// The operator Y ↦ W∘Y, for matrices of the size of `weights`.
    ///
    /// # Errors
    /// If the matrix is empty, or a weight is negative or not finite.
    pub fn new(weights: MatRef<'_, T>) -> Result<Self> {
        precompiled!(T, |weights: MatRef<'_, T>| -> Result<Sylvester<T>> {
            check_count("the number of weights", weights.nrows().min(weights.ncols()))?;
            for weight in weights.col_iter().flat_map(|column| column.iter()) {
                check_non_negative("an entry's weight", weight.as_f64())?;
            }
            Ok(Sylvester { weights: padded(weights), roughness: Roughness::default() })
        })
    }

    /// Sets the term γc·Y·LcᵀLc, where Lc has a vertex for each column.
    ///
    /// # Errors
    /// If the weight is negative, or the Laplacian has the wrong size or is not finite.
    pub fn columns(mut self, weight: f64, laplacian: &CsMat<f64>) -> Result<Self> {
        check_term(weight, laplacian, self.weights.columns())?;
        self.roughness.set_columns(weight, laplacian);
        Ok(self)
    }

    /// Sets the term γr·LrᵀLr·Y, where Lr has a vertex for each run of `dims` rows and acts on
    /// each of them separately. `dims` is 1, 2 or 3.
    ///
    /// # Errors
    /// As [`columns`](Self::columns), and if `dims` is out of range or does not divide the rows.
    pub fn rows(mut self, weight: f64, laplacian: &CsMat<f64>, dims: usize) -> Result<Self> {
        let rows = self.weights.rows();
        let valid = (1..=3).contains(&dims) && rows.is_multiple_of(dims);
        check("the rows to a vertex", dims as f64, valid, "1, 2 or 3, and a divisor of the rows")?;
        check_term(weight, laplacian, rows / dims)?;
        self.roughness.set_rows(weight, laplacian, dims);
        Ok(self)
    }

    /// The image of `y`.
    ///
    /// # Errors
    /// If `y` has another size than the weights.
    pub fn apply(&self, y: MatRef<'_, T>) -> Result<Mat<T>> {
        let sylvester = self;
        precompiled!(T, |sylvester: &Sylvester<T>, y: MatRef<'_, T>| -> Result<Mat<T>> {
            let y = sylvester.checked(y)?;
            let [mut between, mut image] = [(); 2].map(|()| Panel::zeros(y.rows(), y.columns()));
            sylvester.multiply(y.values(), between.values_mut(), image.values_mut());
            drop((y, between));
            let mut out = Mat::zeros(image.rows(), image.columns());
            copy(out.as_mut(), image.as_ref());
            Ok(out)
        })
    }

    /// Improves the guess `y` until its image is `rhs`.
    ///
    /// # Errors
    /// If a matrix has another size than the weights, and as [`ConjugateGradient::solve`]. An entry
    /// with no weight and no neighbour makes the diagonal zero.
    pub fn solve(
        &self,
        rhs: MatRef<'_, T>,
        y: MatMut<'_, T>,
        solver: &mut ConjugateGradient<T>,
    ) -> Result<Convergence> {
        let sylvester = self;
        precompiled!(T, |sylvester: &Sylvester<T>,
                         rhs: MatRef<'_, T>,
                         y: MatMut<'_, T>,
                         solver: &mut ConjugateGradient<T>|
         -> Result<Convergence> {
            let (rhs, mut guess) = (sylvester.checked(rhs)?, sylvester.checked(y.as_ref())?);
            let [mut between, mut diagonal] =
                [(); 2].map(|()| Panel::zeros(rhs.rows(), rhs.columns()));
            diagonal.par_columns_mut().enumerate().for_each(|(column, entries)| {
                sylvester.roughness.diagonal(column, sylvester.weights.column(column), entries);
                entries[rhs.rows()..].fill(T::one());
            });
            let multiply =
                |y: &[T], out: &mut [T]| sylvester.multiply(y, between.values_mut(), out);
            let outcome =
                solver.solve(multiply, diagonal.values(), rhs.values(), guess.values_mut())?;
            copy(y, guess.as_ref());
            Ok(outcome)
        })
    }

    fn multiply(&self, y: &[T], between: &mut [T], out: &mut [T]) {
        self.roughness.apply((y, self.weights.stride()), self.weights.values(), between, out, true);
    }

    fn checked(&self, matrix: MatRef<'_, T>) -> Result<Panel<T>> {
        check_size("number of rows", self.weights.rows(), matrix.nrows())?;
        check_size("number of columns", self.weights.columns(), matrix.ncols())?;
        Ok(padded(matrix))
    }
}

fn padded<T: Scalar>(matrix: MatRef<'_, T>) -> Panel<T> {
    let mut panel = Panel::zeros(matrix.nrows(), matrix.ncols());
    copy(panel.as_mut(), matrix);
    panel
}

fn check_term(weight: f64, laplacian: &CsMat<f64>, vertices: usize) -> Result<()> {
    check_non_negative("a graph term's weight", weight)?;
    check_size("rows of the Laplacian", vertices, laplacian.rows())?;
    check_size("columns of the Laplacian", vertices, laplacian.cols())?;
    let finite = |&entry: &f64| check("a Laplacian's entry", entry, true, "finite").map(drop);
    laplacian.data().iter().try_for_each(finite)
}
