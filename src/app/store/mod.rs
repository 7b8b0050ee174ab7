//! Browser storage. Work goes on without it: everything stored is also held by the page.

pub mod autosave;
pub mod cache;
pub mod database;
pub mod listing;
pub mod live_log;
pub mod loading;
pub mod originals;
pub mod project_store;
