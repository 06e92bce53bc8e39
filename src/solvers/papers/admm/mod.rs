//! The one ADMM engine behind CoPC, sCoPC, GMC, dCoPC, LSM and dLSM.
//!
//! They differ only in their [`Model`](super::model::Model): which terms have weight, and how the
//! frames are cut into blocks. Blocks meet through an [`Exchange`](exchange::Exchange), so threads
//! and MPI ranks run the same code. Start reading at `iterate`.

mod block;
mod damping;
mod equations;
pub(crate) mod exchange;
mod graph_estimation;
mod iterate;
mod measures;
mod pool;
mod schedule;
mod solve;
mod v_step;
mod weights;
mod x_step;
mod y_step;

pub(crate) use graph_estimation::Prepared;
