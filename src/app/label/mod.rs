//! The Label tab: classes and images at the side, the map, the image, and the selection's samples.

mod advice;
mod class_dialog;
mod classes;
mod divider;
mod gallery;
mod guide;
mod helpers;
mod images;
mod inspector;
mod isomap;
mod keys;
mod legend;
mod map_options;
mod map_panel;
mod naming;
mod next_step;
mod screen;
mod sensitivity;
mod som;
mod state;
mod viewer;

pub use class_dialog::view as class_dialog;
pub use helpers::dialog_view as helpers_dialog;
pub use inspector::view as inspector_dialog;
pub use map_options::view as map_options_dialog;
pub use screen::view;
pub use state::LabelTab;
