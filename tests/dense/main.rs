//! LocalRank, Auto, the hold-out, streaming, and what every solver must survive.

mod auto;
mod contract;
mod hard_cases;
mod invariance;
mod local_rank;
mod stream;
mod support;
