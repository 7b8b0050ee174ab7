//! Masks and pictures as files for people and other tools.

use crate::Result;
use crate::imaging::{Mask, Picture, Samples, encode_jpeg, encode_png, mask};
use crate::labels::Class;

pub fn palette_png(mask: &Mask, classes: &[Class]) -> Result<Vec<u8>> {
    mask::encode(mask, classes.iter().map(|class| (class.id as u8, class.colour)))
}

/// Grey values that are the ids, for tools that expand palettes.
pub fn id_png(mask: &Mask) -> Result<Vec<u8>> {
    encode_png(&Picture::new(mask.width, mask.height, Samples::U8(mask.data.clone()))?, None)
}

/// White where the mask holds the class.
pub fn class_png(mask: &Mask, class: &Class) -> Result<Vec<u8>> {
    id_png(&mask.map(|id| if u16::from(id) == class.id { 255 } else { 0 }))
}

/// The picture tinted by class, as a JPEG.
pub fn overlay_jpeg(picture: &Picture, mask: &Mask, classes: &[Class]) -> Result<Vec<u8>> {
    // For each id, the share of twenty that the pixel keeps, and what the tint adds.
    let mut tints = [(20, [0; 3]); 256];
    classes
        .iter()
        .for_each(|class| tints[usize::from(class.id as u8)] = (11, class.colour.map(|tint| 9 * u16::from(tint))));
    let mut rgb = picture.to_bytes(picture.display_range(0.0));
    if picture.channels == 1 {
        rgb = rgb.into_iter().flat_map(|grey| [grey; 3]).collect();
    }
    for (pixel, &id) in rgb.as_chunks_mut::<3>().0.iter_mut().zip(&mask.data) {
        let (kept, added) = tints[usize::from(id)];
        pixel.iter_mut().zip(added).for_each(|(value, added)| *value = ((kept * u16::from(*value) + added) / 20) as u8);
    }
    encode_jpeg(&Picture::new(picture.width, picture.height, Samples::U8(rgb))?)
}
