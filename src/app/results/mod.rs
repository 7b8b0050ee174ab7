//! The Results tab: how good the classifier is, what it says, and how to make it smaller.

mod areas;
mod evaluating;
mod figures;
mod predictions;
mod review;
mod screen;
mod search;
mod smaller;
mod spot_check;
mod state;
mod survey;
mod warnings;

pub use screen::view;
pub use state::ResultsTab;
