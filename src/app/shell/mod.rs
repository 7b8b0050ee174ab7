//! The frame around the tabs: header, status line, notices and dialogs.

mod export;
mod frame;
mod header;
mod import_plan;
mod keys;
mod listeners;
mod projects;
mod scale;
mod settings;
mod speed;
mod status;
mod welcome;

pub use frame::page;
