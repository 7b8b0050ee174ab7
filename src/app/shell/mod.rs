//! The frame around the tabs: header, status line, notices and dialogs.

mod export;
mod frame;
mod header;
mod keys;
mod listeners;
mod mask_matching;
mod projects;
mod settings;
mod status;
mod welcome;

pub use frame::page;
