//! Readers, writers and the command line, through files in temporary folders.

mod arrays;
mod c3d;
mod command_line;
mod default_solver;
mod meshes;
mod mutations;
mod outputs;
mod round_trips;
mod support;
mod tables;
mod zeros;
