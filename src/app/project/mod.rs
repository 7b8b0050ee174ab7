//! The open project: one value that owns the document, its stages, tasks and notices, and how it is being looked at.

mod guide_state;
mod open_project;
mod pending_masks;
mod selection;
mod view_state;

pub use guide_state::LabelsChange;
pub use open_project::{OpenProject, OpenedModel, Page, use_project};
pub use pending_masks::{MaskFile, PendingMasks};
pub use selection::Selection;
pub use view_state::{Colouring, Dialog, Tab};
