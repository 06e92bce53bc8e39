//! LocalRank, Auto, the hold-out, streaming, and what every solver must survive.

mod arrays;
mod auto;
mod choice;
mod contract;
mod hard_cases;
mod invariance;
mod local_rank;
mod occlusion;
mod outside;
mod stages;
mod stream;
mod support;
mod windows;
