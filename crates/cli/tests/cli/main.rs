//! The command as a process: its output, its messages and its exit status.

mod building;
mod changing;
mod flawed;
mod folder;
mod formats;
mod inspecting;
#[cfg(unix)]
mod manual;
mod published;
mod querying;
mod reading;
mod tables;
