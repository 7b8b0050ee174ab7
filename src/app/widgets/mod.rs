//! The controls that every screen is built from.

mod buttons;
mod colours;
mod containers;
mod fields;
mod flow;
pub mod icons;
mod marks;
mod menu;

pub use buttons::*;
pub use colours::*;
pub use containers::*;
pub use fields::*;
pub use flow::*;
pub use marks::*;
pub use menu::*;
