//! The open project: one value that owns the document, its stages, tasks and notices, and how it is being looked at.

mod guide_state;
mod open_project;
mod pending_import;
mod selection;
mod view_state;

pub use guide_state::LabelsChange;
pub use open_project::{OpenProject, OpenedModel, Page, use_project};
pub use pending_import::{ImageFile, Offer, OfferedFile, PendingImport, ShownImport};
pub use selection::Selection;
pub use view_state::{Colouring, Dialog, Tab};
