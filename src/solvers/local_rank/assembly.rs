//! Cuts the input into pieces and solves each.

use std::ops::Range;

use super::canvas::{Canvas, Site};
use super::parts;
use super::piece::Piece;
use super::plan::Effort;
use super::unseen::Unseen;
use crate::graph::kd_tree::KdTree;
use crate::graph::{Features, Graph};
use crate::solvers::interpolation::{fill_linear, fill_spline};
use crate::solvers::tracks::{Units, sighted_points};
use crate::solvers::validation::calibration::Miss;
use crate::solvers::{Monitor, Solution};
use crate::{Observations, Result, Scalar};

/// Copies in a large set may need several passes to find each other.
const POOLING_PASSES: usize = 4;

pub(super) struct Assembly<'a, T: Scalar> {
    pub observed: &'a Observations<T>,
    pub mesh: Option<&'a Graph>,
    pub effort: Effort,
    pub monitor: Monitor<'a, T>,
}

impl<T: Scalar> Assembly<'_, T> {
    /// The solution, and its errors on the observations that were held out, by point and frame.
    pub fn solve(mut self) -> Result<(Solution<T>, Vec<Miss>)> {
        let (observed, mut canvas) = (self.observed, Canvas::new(self.observed));
        if !observed.is_complete() || self.monitor.run.denoise {
            let (frames, points) =
                (0..observed.shape().frames, locatable_points(observed, self.mesh));
            let whole = Site { frames: frames.clone(), points, units: Units::of(observed) };
            let scenes = if self.mesh.is_some() { vec![frames] } else { parts::scenes(observed) };
            if scenes.len() > 1 {
                // A point that one scene never shows has only the other scenes to go by.
                let mut tracks = whole.gather(observed.sequence());
                tracks.edit_each(fill_linear);
                canvas.write(&whole, &tracks);
            }
            scenes
                .into_iter()
                .try_for_each(|scene| self.solve_scene(&whole, scene, &mut canvas))?;
        }
        canvas.finish(self.monitor)
    }

    fn solve_scene(
        &mut self,
        whole: &Site,
        frames: Range<usize>,
        canvas: &mut Canvas<T>,
    ) -> Result<()> {
        let shown =
            |point: u32| frames.clone().any(|frame| self.observed.is_seen(frame, point as usize));
        let points: Vec<u32> = whole
            .points
            .iter()
            .copied()
            .filter(|&point| self.mesh.is_some() || shown(point))
            .collect();
        let mut pending = Vec::from_iter((!points.is_empty()).then_some(Site {
            frames,
            points,
            units: whole.units,
        }));
        while let Some(site) = pending.pop() {
            let piece = self.piece(&site)?;
            let objects = parts::distant_objects(&piece.tracks, &piece.features);
            match objects.filter(|objects| piece.mesh.iter().all(|mesh| separates(mesh, objects))) {
                // Units of its own keep an object's detail from drowning in its distance.
                Some(objects) => pending.extend(objects.iter().map(|columns| Site {
                    units: site.units.narrowed(&piece.tracks, columns),
                    ..site.select(columns)
                })),
                None => self.solve_piece(piece, site, canvas)?,
            }
        }
        Ok(())
    }

    fn piece(&self, site: &Site) -> Result<Piece<T>> {
        let mut tracks = site.gather(self.observed.sequence());
        let mesh = self.mesh.map(|mesh| mesh.select(&site.points));
        tracks.edit_each(fill_linear);
        Unseen::find(&tracks, mesh.as_ref()).inspect(|unseen| unseen.copy(&mut tracks));
        let features = Features::of_columns(&tracks.values, tracks.shape.dims)?;
        Ok(Piece {
            tracks,
            features,
            mesh,
            warm: self.monitor.warm_start().map(|guess| site.gather(guess)),
        })
    }

    fn solve_piece(
        &mut self,
        mut piece: Piece<T>,
        mut site: Site,
        canvas: &mut Canvas<T>,
    ) -> Result<()> {
        let order = KdTree::of_all(&piece.features).order().to_vec();
        (piece, site) = (piece.select(&order), site.select(&order));
        let mut copies = Vec::new();
        for _ in 0..POOLING_PASSES {
            let Some(leaders) = piece.pool_twins() else { break };
            let (kept, merged): (Vec<u32>, Vec<u32>) =
                (0..leaders.len() as u32).partition(|&own| leaders[own as usize] == own);
            copies.extend(merged.iter().map(|&own| {
                [own, leaders[own as usize]].map(|column| site.points[column as usize])
            }));
            piece.mesh = piece.mesh.map(|mesh| mesh.merge(&leaders));
            (piece, site) = (piece.select(&kept), site.select(&kept));
            piece.tracks.edit_each(fill_linear);
        }
        // So few points always have a low rank, which then says nothing.
        if site.points.len() <= piece.tracks.shape.dims + 1 {
            piece.tracks.edit_each(fill_spline);
            if let Some(unseen) = Unseen::find(&piece.tracks, piece.mesh.as_ref()) {
                unseen.smooth(&mut piece.tracks)?;
            }
            canvas.write(&site, &piece.tracks);
        } else {
            canvas.record(&site, piece.solve(self.effort, &mut self.monitor)?);
        }
        copies.reverse();
        canvas.copy(site.frames, &copies);
        Ok(())
    }
}

/// Whether no edge of `mesh` joins two of `objects`.
fn separates(mesh: &Graph, objects: &[Vec<u32>]) -> bool {
    objects.iter().map(|columns| mesh.select(columns).edge_count()).sum::<usize>()
        == mesh.edge_count()
}

/// The points that were seen, and those that the mesh joins to them.
fn locatable_points<T: Scalar>(observed: &Observations<T>, mesh: Option<&Graph>) -> Vec<u32> {
    let sighted = sighted_points(observed);
    let Some(roots) = mesh.map(Graph::components) else { return sighted };
    let mut anchored = vec![false; roots.len()];
    sighted.iter().for_each(|&point| anchored[roots[point as usize]] = true);
    (0..).zip(roots).filter(|&(_, root)| anchored[root]).map(|(point, _)| point).collect()
}
