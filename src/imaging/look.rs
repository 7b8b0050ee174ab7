//! Contrast for the eye. None of this touches the features.

use super::Picture;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString, VariantArray};

/// The share of the pixels that stretching turns black, and the share that it turns white.
const STRETCHED_TAILS: f32 = 0.01;
/// The histogram is taken from a copy of at most this many pixels on a side, which bounds its cost.
const HISTOGRAM_SIDE: usize = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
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
    /// A grey or RGB `part` as RGBA, with the contrast that suits the `whole` picture it is from.
    pub fn render(self, part: &Picture, whole: &Picture) -> Vec<u8> {
        let range = whole.display_range(if self == Self::Stretched { STRETCHED_TAILS } else { 0.0 });
        let bytes = part.to_shown_bytes(range);
        let mut pixels: Vec<[u8; 4]> = match part.channels {
            1 => bytes.iter().map(|&grey| [grey, grey, grey, 255]).collect(),
            _ => bytes.as_chunks().0.iter().map(|&[red, green, blue]| [red, green, blue, 255]).collect(),
        };
        if self != Self::Plain {
            let overview = whole.shrunk_for(whole.width.max(whole.height), HISTOGRAM_SIDE);
            let mut levels = overview.to_bytes(range);
            if let Some(empty) = overview.empty_pixels() {
                let mut is_empty =
                    empty.data.iter().flat_map(|&is_empty| std::iter::repeat_n(is_empty, overview.channels));
                levels.retain(|_| is_empty.next() == Some(false));
            }
            self.adjust(&mut pixels, &levels);
        }
        pixels.into_flattened()
    }

    /// Gives the pixels the contrast that suits these `levels`.
    pub fn adjust(self, pixels: &mut [[u8; 4]], levels: &[u8]) {
        let ranks = ranks(levels);
        let [black, white] =
            [STRETCHED_TAILS, 1.0 - STRETCHED_TAILS].map(|share| ranks.partition_point(|&rank| rank < share) as f32);
        let curve: [u8; 256] = std::array::from_fn(|level| match self {
            Self::Equalised => (255.0 * ranks[level]).round() as u8,
            Self::Stretched if white > black + 1.0 => {
                (255.0 * (level as f32 - black) / (white - 1.0 - black)).round() as u8
            }
            _ => level as u8,
        });
        for pixel in pixels {
            for level in &mut pixel[..3] {
                *level = curve[usize::from(*level)];
            }
        }
    }
}

/// The cumulative histogram: for each level, the share of the `levels` that are darker, counting half of its own.
fn ranks(levels: &[u8]) -> [f32; 256] {
    let mut counts = [0_usize; 256];
    for &level in levels {
        counts[usize::from(level)] += 1;
    }
    let mut ranks = [0.0; 256];
    let mut up_to_here = 0;
    for (rank, count) in ranks.iter_mut().zip(counts) {
        up_to_here += count;
        *rank = (up_to_here as f32 - count as f32 / 2.0) / levels.len() as f32;
    }
    ranks
}
