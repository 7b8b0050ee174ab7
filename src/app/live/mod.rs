//! The Live tab: a camera or a video through the model, teaching from it, and the operator's view.

mod frames;
mod operator;
mod recording;
mod region;
mod screen;
mod source;
mod state;
mod stills;
mod teach;
mod timeline;
mod video;

pub use screen::view;
pub use state::LiveTab;
