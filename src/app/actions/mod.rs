//! What a person can do to an open project, from any screen.

pub mod classes;
pub mod defects;
pub mod guide;
pub mod history;
pub mod labelling;
pub mod navigation;
pub mod painting;
pub mod proposals;
pub mod settings;
pub mod speed;
pub mod suggestions;
