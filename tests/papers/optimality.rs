//! The ADMM solvers against their objectives, written out as dense matrices.

use std::ops::Range;

use pointfill::graph::{Graph, Laplacian};
use pointfill::linalg::SvtMethod;
use pointfill::linalg::faer::linalg::solvers::{Solve, SolveLstsq};
use pointfill::linalg::faer::{Mat, concat};
use pointfill::solvers::{Copc, Dcopc, Gmc, Linear, Lsm, Scopc, Status};
use pointfill::{Observations, Run, Solver};

use crate::support::{Scene, cloth, dense, identity, matrix_of, rms, shrink, stacked};

const FRAMES: usize = 8;
const POINTS: usize = 16;

fn minimiser(solver: &dyn Solver<f64>, observed: &Observations<f64>) -> Mat<f64> {
    let run = Run::default().denoise(true).tolerance(1e-10).max_iterations(20_000);
    let solution = solver.solve_with(observed, run).unwrap();
    assert_eq!(solution.report().status, Status::Converged, "{}", solver.name());
    matrix_of(solution.sequence())
}

/// ½‖E∘(X − M)‖² + ½‖X·Cᵀ‖² + ½‖R·X‖², and the blocks of rows that have a nuclear norm each.
struct Objective {
    known: Mat<f64>,
    columns: Mat<f64>,
    rows: Mat<f64>,
    blocks: Vec<Range<usize>>,
}

impl Objective {
    fn copc(observed: &Observations<f64>) -> Self {
        let known = matrix_of(observed.sequence());
        let (rows, columns) = known.shape();
        Self {
            known,
            columns: Mat::zeros(1, columns),
            rows: Mat::zeros(1, rows),
            blocks: Vec::from_iter(Some(0..rows)),
        }
    }

    fn misfit(&self, x: &Mat<f64>) -> Mat<f64> {
        Mat::from_fn(x.nrows(), x.ncols(), |i, j| {
            if self.known[(i, j)].is_nan() { 0.0 } else { x[(i, j)] - self.known[(i, j)] }
        })
    }

    /// The duality gap at `x`, over the objective there.
    fn relative_gap(&self, x: &Mat<f64>, tau: f64) -> f64 {
        let (misfit, across, along) =
            (self.misfit(x), x * self.columns.transpose(), &self.rows * x);
        let quadratic =
            [&misfit, &across, &along].map(|term| term.squared_norm_l2() / 2.0).iter().sum::<f64>();
        let gradient = misfit + across * &self.columns + self.rows.transpose() * along;
        let spectra = |matrix: &Mat<f64>| -> Vec<f64> {
            self.blocks
                .iter()
                .flat_map(|rows| matrix.subrows(rows.start, rows.len()).singular_values().unwrap())
                .collect()
        };
        let nuclear = tau * spectra(x).iter().sum::<f64>();
        let s = (tau / spectra(&gradient).into_iter().fold(0.0, f64::max)).min(1.0);
        let alignment = (stacked(gradient.as_ref()).transpose() * stacked(x.as_ref()))[(0, 0)];
        ((1.0 - s).powi(2) * quadratic + nuclear + s * alignment) / (quadratic + nuclear)
    }

    /// The stacked minimiser for τ = 0, from the Kronecker form of the normal equations.
    fn kronecker_solve(&self) -> Mat<f64> {
        let (rows, columns) = self.known.shape();
        let mut system = (self.columns.transpose() * &self.columns).kron(identity(rows))
            + identity(columns).kron(self.rows.transpose() * &self.rows);
        (0..rows * columns)
            .for_each(|i| system[(i, i)] += f64::from(!self.known[(i % rows, i / rows)].is_nan()));
        system.partial_piv_lu().solve(-stacked(self.misfit(&Mat::zeros(rows, columns)).as_ref()))
    }
}

/// sCoPC, GMC and dCoPC in literal mode, each with its objective.
fn graph_models(scene: &Scene<f64>, tau: f64) -> [(Box<dyn Solver<f64>>, Objective); 3] {
    let (gamma, gamma_rows, xi) = (0.02f64, 0.3f64, 0.5f64);
    let with_graph = |kind| Objective {
        columns: gamma.sqrt() * dense(&scene.mesh.laplacian(kind)),
        ..Objective::copc(&scene.observed)
    };
    let chain =
        dense(&Graph::chain(FRAMES).unwrap().laplacian(Laplacian::RandomWalk)).kron(identity(3));
    // With V at the mean, the two boundary terms add up to ¼ξ times the squared difference.
    let boundary =
        Mat::from_fn(1, FRAMES, |_, frame| f64::from(frame == 3) - f64::from(frame == 4))
            .kron(identity(3));
    macro_rules! literal {
        ($solver:expr) => {
            Box::new($solver.literal(true).rank_weight(tau).graph_weight(gamma).graph(&scene.mesh))
        };
    }
    [
        (literal!(Scopc::default()), with_graph(Laplacian::Combinatorial)),
        (
            literal!(Gmc::default().frame_weight(gamma_rows)),
            Objective { rows: gamma_rows.sqrt() * chain, ..with_graph(Laplacian::RandomWalk) },
        ),
        (
            literal!(Dcopc::default().cluster_frames(4).boundary_weight(xi)),
            Objective {
                rows: (xi / 2.0).sqrt() * boundary,
                blocks: vec![0..12, 12..24],
                ..with_graph(Laplacian::Combinatorial)
            },
        ),
    ]
}

#[test]
fn copc_closes_its_duality_gap_with_every_back_end() {
    let observed = cloth(30, 100, 0.5, 1).observed;
    for method in [
        SvtMethod::Automatic,
        SvtMethod::Exact,
        SvtMethod::Gram,
        SvtMethod::Randomized,
        SvtMethod::Lanczos,
    ] {
        let x = minimiser(&Copc::default().literal(true).rank_weight(0.1).svt(method), &observed);
        let gap = Objective::copc(&observed).relative_gap(&x, 0.1);
        assert!(gap.abs() < 1e-6, "{method:?}: {gap}");
        assert!(Objective::copc(&observed).relative_gap(&x, 0.11) > 1e-3, "the gap tells τ apart");
    }
}

#[test]
fn the_graph_models_close_their_duality_gaps() {
    let scene = cloth(FRAMES, POINTS, 0.5, 2);
    for (solver, objective) in graph_models(&scene, 0.05) {
        let gap = objective.relative_gap(&minimiser(&*solver, &scene.observed), 0.05);
        assert!(gap.abs() < 1e-6, "{}: {gap}", solver.name());
    }
}

#[test]
fn the_y_steps_with_graphs_match_a_dense_kronecker_solve() {
    let scene = cloth(FRAMES, POINTS, 0.5, 3);
    for (solver, objective) in graph_models(&scene, 0.0) {
        let error = (stacked(minimiser(&*solver, &scene.observed).as_ref())
            - objective.kronecker_solve())
        .norm_max();
        assert!(error < 1e-7, "{}: {error}", solver.name());
    }
}

#[test]
fn one_iteration_of_copc_is_algorithm_1() {
    let (observed, tau, rho, alpha) =
        (cloth::<f64>(FRAMES, POINTS, 0.5, 4).observed, 0.02, 0.1, 1.4);
    let (known, y) =
        (matrix_of(observed.sequence()), matrix_of(Linear.solve(&observed).unwrap().sequence()));
    let relaxed = alpha * shrink(y.as_ref(), tau / rho) + (1.0 - alpha) * &y;
    let expected = Mat::from_fn(y.nrows(), y.ncols(), |i, j| match known[(i, j)] {
        known if known.is_nan() => relaxed[(i, j)],
        known => (known + rho * relaxed[(i, j)]) / (1.0 + rho),
    });
    let solver = Copc::default().literal(true).rank_weight(tau).penalty(rho).relaxation(alpha);
    let solution =
        solver.solve_with(&observed, Run::default().denoise(true).max_iterations(1)).unwrap();
    assert!((matrix_of(solution.sequence()) - expected).norm_max() < 1e-10);
}

#[test]
fn proposition_1_scopc_without_its_rank_term_is_lsm() {
    let (Scene { mesh, observed, .. }, delta) = (cloth::<f64>(FRAMES, POINTS, 0.5, 5), 0.3);
    let lsm = minimiser(&Lsm::default().graph(&mesh).graph_weight(delta * delta), &observed);
    let scopc = minimiser(
        &Scopc::default().graph(&mesh).rank_weight(0.0).graph_weight(delta * delta),
        &observed,
    );
    let known = matrix_of(observed.sequence());
    for (row, known) in known.row_iter().enumerate() {
        let anchors = Mat::from_fn(POINTS, POINTS, |i, j| f64::from(i == j && !known[i].is_nan()));
        let system = concat![[delta * dense(&mesh.laplacian(Laplacian::Combinatorial))], [anchors]];
        let targets =
            Mat::from_fn(POINTS, 1, |i, _| if known[i].is_nan() { 0.0 } else { known[i] });
        let expected = system.qr().solve_lstsq(concat![[Mat::<f64>::zeros(POINTS, 1)], [targets]]);
        for found in [&lsm, &scopc] {
            assert!((found.row(row).transpose() - expected.col(0)).norm_max() < 1e-7);
        }
    }
}

#[test]
fn one_cluster_and_no_row_term_both_give_scopc() {
    let observed = cloth::<f64>(20, 120, 0.4, 6).observed;
    let scopc = Scopc::default().solve(&observed).unwrap();
    let dcopc = Dcopc::default().cluster_frames(20).solve(&observed).unwrap();
    let gmc = Gmc::default()
        .frame_weight(0.0)
        .laplacian(Laplacian::Combinatorial)
        .solve(&observed)
        .unwrap();
    assert_eq!(rms(dcopc.sequence(), scopc.sequence()), 0.0);
    assert_eq!(rms(gmc.sequence(), scopc.sequence()), 0.0);
    assert!(rms(Gmc::default().solve(&observed).unwrap().sequence(), scopc.sequence()) > 0.0);
}
