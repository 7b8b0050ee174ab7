//! Contrast for the eye. None of this touches the features.

use super::Picture;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString, VariantArray};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumString,
    VariantArray,
    SerializeDisplay,
    DeserializeFromStr,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::unknown_name::<Self>)]
pub enum Look {
    #[default]
    Plain,
    /// The darkest and brightest hundredth become black and white.
    Stretched,
    /// Every grey is used equally often.
    Equalised,
}

impl Look {
    /// `part` as RGBA, with the contrast that suits the `whole` picture it is from.
    pub fn render(self, part: &Picture, whole: &Picture) -> Vec<u8> {
        let range = whole.display_range(if self == Self::Stretched { 0.01 } else { 0.0 });
        let bytes = part.to_bytes(range);
        let mut pixels: Vec<[u8; 4]> = match part.channels {
            1 => bytes.iter().map(|&grey| [grey, grey, grey, 255]).collect(),
            _ => bytes.as_chunks().0.iter().map(|&[red, green, blue]| [red, green, blue, 255]).collect(),
        };
        if self != Self::Plain {
            self.adjust(&mut pixels, &whole.shrunk_for(whole.width.max(whole.height), 1024).to_bytes(range));
        }
        pixels.into_flattened()
    }

    /// Gives the pixels the contrast that suits these `levels`.
    pub fn adjust(self, pixels: &mut [[u8; 4]], levels: &[u8]) {
        let mut counts = [0_usize; 256];
        let mut below = 0;
        levels.iter().for_each(|&level| counts[usize::from(level)] += 1);
        // The share of the levels that are darker than each, counting half of its own.
        let ranks = counts.map(|count| {
            below += count;
            (below as f32 - count as f32 / 2.0) / levels.len() as f32
        });
        let [black, white] = [0.01, 0.99].map(|share| ranks.partition_point(|&rank| rank < share) as f32);
        let curve: [u8; 256] = std::array::from_fn(|level| match self {
            Self::Equalised => (255.0 * ranks[level]).round() as u8,
            Self::Stretched if white > black + 1.0 => {
                (255.0 * (level as f32 - black) / (white - 1.0 - black)).round() as u8
            }
            _ => level as u8,
        });
        for pixel in pixels {
            pixel[..3].iter_mut().for_each(|level| *level = curve[usize::from(*level)]);
        }
    }
}
