//! From file bytes to pixels, and from pixels back to files.

mod channels;
mod decode;
mod empty;
mod encode;
pub mod flawed;
mod framing;
mod georeference;
mod header;
mod jpeg;
mod levels;
pub mod look;
pub mod mask;
mod mask_edges;
mod mask_file;
mod metadata;
mod picture;
mod pixel_size;
mod plane;
mod rect;
pub mod result_tiffs;
mod sun_raster;
pub mod synthetic;
mod tiff_pages;

pub use channels::{COLOUR_NAMES, MAX_CHANNELS};
pub use decode::{
    MAX_PIXELS, SIGNATURE_BYTES, decode, decode_split, headers, is_image, is_image_name, needs_browser, survey,
    survey_split,
};
pub use encode::{encode_jpeg, encode_png, encode_tiff};
pub use framing::{Framing, Region};
pub use georeference::{Affine, Georeference};
pub use header::{Band, Header};
pub use levels::{Depth, Levels};
pub use mask::Mask;
pub use picture::{IntensityRange, Picture, Samples};
pub use pixel_size::{PixelSize, microns_in};
pub use plane::{Plane, mirror};
pub use rect::Rect;
