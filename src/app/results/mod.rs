//! The Results tab: how good the classifier is, what it says, and how to make it smaller.

mod evaluating;
mod figures;
mod place;
mod predictions;
mod review;
mod screen;
mod search;
mod smaller;
mod spot_check;
mod state;
mod survey;
mod warnings;

pub use figures::printed as printed_figures;
pub use screen::{caveats, has_model, no_model, view};
pub use spot_check::sampled_answers;
pub use state::ResultsTab;
pub use survey::{Survey, SurveyedImage};
