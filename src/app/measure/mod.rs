//! The Measure tab: the objects in the masks, the areas of the classes, and the report.

mod area_rows;
mod areas;
mod banners;
mod downloads;
mod histogram;
mod measurements;
mod methods;
mod object_table;
mod options;
mod report;
mod screen;
mod state;
mod totals;
mod units;
mod viewer;

pub use screen::view;
pub use state::MeasureTab;
