//! From file bytes to pixels, and from pixels back to files.

mod decode;
mod encode;
mod framing;
mod jpeg;
mod levels;
pub mod look;
pub mod mask;
mod metadata;
mod picture;
mod plane;
mod rect;
mod sun_raster;
pub mod synthetic;
mod tiff_pages;

pub use decode::{
    Header, MAX_PIXELS, SIGNATURE_BYTES, decode, headers, is_image, is_image_name, needs_browser, survey,
};
pub use encode::{encode_jpeg, encode_png, encode_tiff};
pub use framing::{Framing, Region};
pub use levels::{Depth, Levels};
pub use mask::Mask;
pub use picture::{IntensityRange, Picture, Samples};
pub use plane::{Plane, mirror};
pub use rect::Rect;
