//! Jobs that train, predict, evaluate and suggest.

mod models;
mod predicting;
mod suggesting;

pub use models::{ModelFacts, ModelMap, OpenModel, Populate, Reframe, Repaint, Repainted, Train};
pub use predicting::{Evaluate, Predict, Test, Time};
pub use suggesting::{Ask, Asked, GradeProbe, LabelEasy, Propose};
