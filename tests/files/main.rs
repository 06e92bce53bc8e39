//! Readers, writers and the command line, through files in temporary folders.

mod arrays;
mod c3d;
mod command_line;
mod default_solver;
mod lab;
mod meshes;
mod mutations;
mod outputs;
mod placeholders;
mod round_trips;
mod support;
mod tables;
mod timelines;
mod track;
mod vendors;
