//! The tests of file formats again, in release wasm, where sizes have 32 bits. Natively they are among the engine's.
#![cfg(target_arch = "wasm32")]

#[path = "engine/formats.rs"]
mod formats;
#[path = "engine/instruments.rs"]
mod instruments;
mod support;
