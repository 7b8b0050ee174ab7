//! The tags of a GeoTIFF.

use super::directory::Directory;
use crate::imaging::{Georeference, PixelSize};
use tiff::tags::Tag;

pub fn georeference(directory: &Directory) -> Option<Georeference> {
    let names = directory.bytes(Tag::GeoAsciiParamsTag).unwrap_or_default();
    let names = names.split(|&byte| byte == 0).next().unwrap_or_default();
    let map = Georeference {
        pixel_scale: directory.reals(Tag::ModelPixelScaleTag),
        tie_points: directory.reals(Tag::ModelTiepointTag),
        transformation: directory.reals(Tag::ModelTransformationTag),
        keys: directory.numbers(Tag::GeoKeyDirectoryTag).map(|number| number as u16).collect(),
        doubles: directory.reals(Tag::GeoDoubleParamsTag),
        // The keys count its bytes, so each stays one.
        names: names.iter().map(|&byte| if byte.is_ascii() { char::from(byte) } else { '?' }).collect(),
    };
    let placing = [&map.pixel_scale, &map.tie_points, &map.transformation];
    let is_sound = placing.into_iter().chain([&map.doubles]).flatten().all(|value| value.is_finite());
    (is_sound && placing.iter().any(|values| !values.is_empty())).then_some(map)
}

/// In the middle of the image.
pub fn pixel_size(directory: &Directory) -> Option<PixelSize> {
    let middle = [Tag::ImageWidth, Tag::ImageLength].map(|tag| directory.number(tag).unwrap_or(0) as f64 / 2.0);
    georeference(directory)?.pixel_size_at(middle)
}
