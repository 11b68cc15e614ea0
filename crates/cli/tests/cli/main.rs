//! The command as a process: its output, its messages and its exit status.

mod building;
mod changing;
mod deduping;
mod flawed;
mod folder;
mod forgetting;
mod formats;
mod inspecting;
#[cfg(unix)]
mod manual;
mod published;
mod querying;
mod reading;
mod remembering;
#[cfg(target_os = "linux")]
mod stopping;
mod tables;
