//! What the page is built on: the browser's services, workers, tasks, stages and notices. Nothing here knows a project.

pub mod batches;
pub mod blobs;
pub mod browser;
pub mod camera;
pub mod hashing;
pub mod keyboard;
pub mod lock;
pub mod network;
pub mod notices;
pub mod pool;
pub mod reactive;
pub mod stage;
pub mod tasks;
pub mod words;
