//! Join filters placed by the planner, against plain DataFusion.

mod differential;
mod execution;
mod generate;
mod keys;
mod placement;
mod support;
