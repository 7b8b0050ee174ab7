//! Named runs of columns, and what the rest of the engine may know about them.

use std::ops::Range;

/// The name of a block that holds the mean of Lab's L.
pub const LIGHTNESS: &str = "lightness";
/// The name of a block that holds the means of Lab's a and b, which are zero in a grey image.
pub const CHROMA: &str = "chroma";
/// The name of a block that holds how far down its image a patch is.
pub const HEIGHT: &str = "height";

/// What sort of numbers a block holds. It decides which distances apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Shares that sum to one, or several such histograms side by side.
    Histogram,
    /// Never negative, but no shares.
    NonNegative,
    /// Of either sign, and weighted so that Euclidean distance suits them as they are.
    Signed,
    /// Of either sign and in units of their own, so they are standardised before any distance is taken.
    /// A column that varies by much less than a tenth is taken for noise, and damped.
    Unscaled,
}

/// What a block describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Texture,
    Colour,
    /// Where a patch is in its image, or what lies in a given direction from it.
    Position,
    /// Whatever a pretrained network sees in it.
    Learned,
}

/// The area that one row of a block describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// The sample itself.
    Patch,
    /// A few patches around it.
    Neighbourhood,
    /// All that is connected to it and like it in colour.
    Region,
    /// Its whole image.
    Image,
}

/// How much a block counts on a map, where its columns are standardised. At zero it is left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MapWeight {
    /// In images that have an up, such as photographs.
    pub upright: f32,
    /// In images that have none, such as micrographs and aerial tiles.
    pub isotropic: f32,
}

impl MapWeight {
    pub const FULL: Self = Self { upright: 1.0, isotropic: 1.0 };
    pub const NONE: Self = Self { upright: 0.0, isotropic: 0.0 };
}

/// Neighbouring columns that are used or left out together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    /// Free text, except that [`LIGHTNESS`], [`CHROMA`] and [`HEIGHT`] tell what the columns are.
    pub name: &'static str,
    pub len: usize,
    pub kind: Kind,
    pub role: Role,
    pub resolution: Resolution,
    /// Brightness or wide structure, as against fine texture: co-training's second view of a grey image.
    pub is_coarse: bool,
    /// It changes with the light, so a classifier of whole images uses it only if it mends held-out errors.
    pub is_tentative: bool,
    /// How much it counts in a classifier's distances, once its columns are standardised.
    pub weight: f32,
    /// It applies where the spec has any [`Kind::Unscaled`] block. Other specs go on a map as they are.
    pub map_weight: MapWeight,
}

impl Block {
    /// A block that describes the sample itself, and is always used.
    pub const fn new(name: &'static str, len: usize, kind: Kind, role: Role) -> Self {
        Self {
            name,
            len,
            kind,
            role,
            resolution: Resolution::Patch,
            is_coarse: false,
            is_tentative: false,
            weight: 1.0,
            map_weight: MapWeight::FULL,
        }
    }

    /// Histograms of texture, with `bins` in all.
    pub const fn histogram(name: &'static str, bins: usize) -> Self {
        Self::new(name, bins, Kind::Histogram, Role::Texture)
    }

    /// Whether it would be the same wherever the patch lay, and in whichever image.
    pub fn is_local(&self) -> bool {
        self.role != Role::Position && self.resolution != Resolution::Image
    }
}

/// The blocks of a row, family after family in the order of their columns.
#[derive(Clone, Debug, Default)]
pub struct Blocks {
    families: Vec<Vec<Block>>,
}

impl Blocks {
    pub(super) fn new(families: Vec<Vec<Block>>) -> Self {
        Self { families }
    }

    /// Each block with its columns.
    pub fn iter(&self) -> impl Iterator<Item = (&Block, Range<usize>)> {
        let mut end = 0;
        self.families.iter().flatten().map(move |block| {
            end += block.len;
            (block, end - block.len..end)
        })
    }

    /// The columns of each family.
    pub(super) fn family_columns(&self) -> impl Iterator<Item = Range<usize>> {
        self.family_columns_where(|_| true)
    }

    /// The columns of each family whose blocks are wanted.
    pub(super) fn family_columns_where(&self, is_wanted: fn(&[Block]) -> bool) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        self.families.iter().filter_map(move |blocks| {
            let start = end;
            end += blocks.iter().map(|block| block.len).sum::<usize>();
            is_wanted(blocks).then_some(start..end)
        })
    }

    pub fn dims(&self) -> usize {
        self.iter().map(|(block, _)| block.len).sum()
    }

    pub fn any(&self, test: impl Fn(&Block) -> bool) -> bool {
        self.iter().any(|(block, _)| test(block))
    }

    /// The columns of the wanted blocks, in rising order.
    pub fn columns(&self, is_wanted: impl Fn(&Block) -> bool) -> Vec<usize> {
        self.iter().filter(|(block, _)| is_wanted(block)).flat_map(|(_, columns)| columns).collect()
    }

    /// Whether no value is ever negative, so that any of the four distances applies.
    pub fn are_non_negative(&self) -> bool {
        !self.any(|block| matches!(block.kind, Kind::Signed | Kind::Unscaled))
    }

    pub fn are_histograms(&self) -> bool {
        !self.any(|block| block.kind != Kind::Histogram)
    }

    pub fn need_standardising(&self) -> bool {
        self.any(|block| block.kind == Kind::Unscaled)
    }
}
