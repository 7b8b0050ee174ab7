//! Masks: a class id for each pixel, written as palette PNGs.

pub use super::mask_file::{MaskFile, MaskValue, flat_share};
use super::{Picture, Plane};
use crate::Result;

pub type Mask = Plane<u8>;

/// The id of a pixel without a class, as in Pascal VOC and Cityscapes.
pub const UNLABELLED: u8 = 255;
/// The number of values that a byte of a mask can have.
pub const IDS: usize = 256;

/// A picture, and the palette if its values are indices into one.
pub(super) struct Indexed {
    pub picture: Picture,
    pub palette: Option<Vec<[u8; 3]>>,
}

/// Values of fewer than 16 bits, packed from the high end of each byte.
pub(super) fn unpack_bits(row: &[u8], bits: usize) -> impl Iterator<Item = u16> {
    (0..row.len() * 8 / bits).map(move |index| {
        let byte = |ahead: usize| row.get(index * bits / 8 + ahead).copied().unwrap_or(0);
        let window = u32::from_be_bytes([byte(0), byte(1), byte(2), 0]);
        (window << (index * bits % 8) >> (32 - bits)) as u16
    })
}

/// A palette PNG, which looks coloured and reads back as ids. Unlabelled pixels are transparent.
pub fn encode(mask: &Mask, colours: impl IntoIterator<Item = (u8, [u8; 3])>) -> Result<Vec<u8>> {
    let mut palette = [[0; 3]; IDS];
    for (id, colour) in colours {
        palette[usize::from(id)] = colour;
    }
    super::encode::png_file((mask.width, mask.height), &mask.data, &|encoder| {
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette.as_flattened().to_vec());
        encoder.set_trns((0..=255).map(|id| if id == UNLABELLED { 0 } else { 255 }).collect::<Vec<u8>>());
        // Rows mostly repeat the one above, which this filter turns into zeros.
        encoder.set_filter(png::Filter::Up);
    })
}

/// How many pixels hold each id.
///
/// ```
/// use textonic::imaging::{Mask, mask};
///
/// let areas = mask::areas(&Mask::from_fn(10, 4, |x, _| u8::from(x >= 3)));
/// assert_eq!(areas[..3], [12, 28, 0]);
/// ```
pub fn areas(mask: &Mask) -> Vec<u64> {
    let mut areas = vec![0; IDS];
    for (id, stretch) in stretches(&mask.data) {
        areas[usize::from(id)] += stretch.len() as u64;
    }
    areas
}

/// Each stretch of equal ids. Masks are mostly flat, so eight are compared at once.
pub fn stretches(ids: &[u8]) -> impl Iterator<Item = (u8, std::ops::Range<usize>)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        let id = *ids.get(start)?;
        let (words, rest) = ids[start..].as_chunks::<8>();
        let differences = words.iter().map(|word| u64::from_le_bytes(*word) ^ u64::from_le_bytes([id; 8]));
        end += match differences.enumerate().find(|&(_, bits)| bits != 0) {
            Some((word, bits)) => 8 * word + bits.trailing_zeros() as usize / 8,
            None => 8 * words.len() + rest.iter().take_while(|&&own| own == id).count(),
        };
        Some((id, start..end))
    })
}
