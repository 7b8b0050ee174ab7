//! The SOM on its canvas: what each node shows, and selecting and painting nodes.

mod canvas;
mod nodes;
mod tally;
mod tools;

pub use canvas::view;
