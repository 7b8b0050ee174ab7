//! Masks and pictures as files for people and other tools.

use crate::Result;
use crate::imaging::result_tiffs::{self, ProbabilityChannel};
use crate::imaging::{Georeference, Mask, Picture, Rect, Samples, encode_jpeg, encode_png, mask};
use crate::labels::{Class, Label, Layer, Layout};
use crate::measure::Geometry;
use crate::model::Probabilities;

/// An overlay's opacity is `TINT_PARTS` in `PARTS`, which is 45%: the texture stays visible under the colour.
const PARTS: u16 = 20;
const TINT_PARTS: u16 = 9;

/// The labels of an image as class ids. What is ignored or merely suggested is unlabelled. The ids must fit a byte.
pub fn mask_of_labels(layer: &Layer, layout: &Layout) -> Mask {
    let id = |label: Option<Label>| match label {
        Some(label) if label.is_taught() => label.class as u8,
        _ => mask::UNLABELLED,
    };
    layer.to_plane(layout.width, layout.height, id)
}

/// Each patch that is mostly of one of the classes, with the index of that class.
pub fn patch_classes(mask: &Mask, layout: &Layout, classes: &[Class]) -> Vec<(Rect, usize)> {
    let labels = Layer::from_plane(mask, |id| Some(Label::direct(id.into()))).patch_labels(layout);
    let with_class = |(patch, label): (usize, Option<Label>)| {
        let id = label?.class;
        Some((layout.rect(patch), classes.iter().position(|class| class.id == id)?))
    };
    labels.into_iter().enumerate().filter_map(with_class).collect()
}

/// A PNG that shows the classes' colours, and reads back as their ids.
pub fn palette_png(mask: &Mask, classes: &[Class]) -> Result<Vec<u8>> {
    mask::encode(mask, palette(classes))
}

/// The same for GIS programs, at the place of its image.
pub fn palette_geotiff(mask: &Mask, classes: &[Class], map: &Georeference) -> Result<Vec<u8>> {
    result_tiffs::mask_geotiff(mask, palette(classes), map)
}

fn palette(classes: &[Class]) -> impl Iterator<Item = (u8, [u8; 3])> {
    classes.iter().map(|class| (class.id as u8, class.colour))
}

/// A TIFF with a channel for each class.
pub fn write_probabilities(
    out: impl std::io::Write + std::io::Seek,
    probabilities: &Probabilities,
    classes: &[Class],
    geometry: &Geometry,
) -> Result<()> {
    let planes = classes.iter().zip(&probabilities.0);
    let channels = planes.map(|(class, values)| ProbabilityChannel { name: &class.name, colour: class.colour, values });
    let pixel_size = geometry.calibration.map(|calibration| calibration.size);
    result_tiffs::write_probabilities(out, &Vec::from_iter(channels), pixel_size, geometry.georeference.as_deref())
}

/// Grey values that are the ids, for tools that expand palettes.
pub fn id_png(mask: &Mask) -> Result<Vec<u8>> {
    encode_png(&Picture::new(mask.width, mask.height, Samples::U8(mask.data.clone()))?, None)
}

/// White where the mask holds the class.
pub fn class_png(mask: &Mask, class: &Class) -> Result<Vec<u8>> {
    id_png(&mask.map(|id| if u16::from(id) == class.id { 255 } else { 0 }))
}

/// A grey or RGB picture tinted by class, as a JPEG.
pub fn overlay_jpeg(picture: &Picture, mask: &Mask, classes: &[Class]) -> Result<Vec<u8>> {
    /// A value becomes `(kept * value + added) / PARTS`.
    #[derive(Clone, Copy)]
    struct Tint {
        kept: u16,
        added: [u16; 3],
    }

    let mut tints = [Tint { kept: PARTS, added: [0; 3] }; mask::IDS];
    for class in classes {
        let added = class.colour.map(|channel| TINT_PARTS * u16::from(channel));
        tints[usize::from(class.id as u8)] = Tint { kept: PARTS - TINT_PARTS, added };
    }
    let mut rgb = picture.to_shown_bytes(picture.display_range(0.0));
    if picture.channels == 1 {
        rgb = rgb.into_iter().flat_map(|grey| [grey; 3]).collect();
    }
    for (pixel, &id) in rgb.as_chunks_mut::<3>().0.iter_mut().zip(&mask.data) {
        let tint = tints[usize::from(id)];
        for (value, added) in pixel.iter_mut().zip(tint.added) {
            *value = ((tint.kept * u16::from(*value) + added) / PARTS) as u8;
        }
    }
    encode_jpeg(&Picture::new(picture.width, picture.height, Samples::U8(rgb))?)
}
