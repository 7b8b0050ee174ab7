//! What a family of features provides, and what it is given.

use super::lab::Lab;
use super::{Block, Operator, Ring};
use crate::Result;
use crate::imaging::{IntensityRange, Levels, Picture};
use crate::labels::{Cells, Grid};
use crate::math::Matrix;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

/// One way to describe patches, with its parameters settled.
pub trait Family: std::fmt::Debug + Send + Sync {
    /// The columns of [`Self::extract`]. At least two of them must be local and not tentative.
    fn blocks(&self) -> Vec<Block>;

    /// A row for each cell of the input.
    fn extract(&self, input: &Input) -> Result<Matrix>;

    /// Whether values depend on the intensity range, and not only on which pixel is brighter.
    fn needs_range(&self) -> bool;

    /// Whether the row of an area is the mean of the rows of its parts, which discs rely on.
    fn is_additive(&self) -> bool;

    /// Whether [`Self::extract_augmented`] gives a second example.
    fn has_augmentation(&self) -> bool {
        false
    }

    /// The rows, and those of a changed view of the same pixels, which training takes as further examples.
    fn extract_augmented(&self, input: &Input) -> Result<[Matrix; 2]> {
        let rows = self.extract(input)?;
        Ok([rows.clone(), rows])
    }

    /// For a family whose stored rows are pooled into longer ones when they are read.
    fn pooling(&self) -> Option<&dyn Pooling> {
        None
    }

    /// The plain LBP operator that it is, for the inspector to show.
    fn operator(&self) -> Option<Operator> {
        None
    }
}

/// Adds what lies around each patch. It is done on reading, so that the stored rows stay short.
pub trait Pooling {
    /// The columns of [`Self::pool`].
    fn pooled_blocks(&self) -> Vec<Block>;

    /// The pooled rows of the `picks`, or of all, among the stored `rows` of a grid with `cols` columns.
    fn pool(&self, rows: &Matrix, cols: usize, picks: Option<&[usize]>) -> Matrix;
}

/// A family's entry in the list of families.
pub struct Registration {
    /// What it is called in a spec.
    pub names: &'static [&'static str],
    /// Saved files name it with this. What a version computes never changes: register a new version beside it.
    pub version: u32,
    pub constructor: Constructor,
    /// What the page offers of it.
    pub presets: &'static [Preset],
}

/// It runs whenever a spec is parsed, in the page too, so it must be cheap.
pub enum Constructor {
    /// For a bare name, such as `centiles`.
    Plain(fn() -> Arc<dyn Family>),
    /// For each ring after a name, as in `riu2:8,1~2`.
    OnRing(fn(&RingTerm) -> Result<Arc<dyn Family>>),
}

pub struct RingTerm {
    pub name: &'static str,
    pub ring: Ring,
    /// In 255ths of the intensity range.
    pub tolerance: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Preset {
    pub title: &'static str,
    pub spec: &'static str,
}

/// A picture and the cells to describe, with the conversions that families share, each made when first needed.
pub struct Input<'a> {
    pub picture: &'a Picture,
    pub range: Option<IntensityRange>,
    pub cells: Cells,
    patch: usize,
    /// The next channel, if the picture is one of several.
    neighbour: Option<(&'a Picture, Option<IntensityRange>)>,
    grey: OnceCell<Levels<'a>>,
    lab: OnceCell<Lab>,
}

impl<'a> Input<'a> {
    /// With a cell for each patch of the grid.
    pub fn new(picture: &'a Picture, range: Option<IntensityRange>, grid: Grid) -> Self {
        Self {
            picture,
            range,
            cells: grid.cells(),
            patch: grid.patch,
            neighbour: None,
            grey: OnceCell::new(),
            lab: OnceCell::new(),
        }
    }

    /// With other cells, while colour stays at the resolution that suits the patches.
    pub fn with_cells(self, cells: Cells) -> Self {
        Self { cells, ..self }
    }

    pub(super) fn beside(self, neighbour: &'a Picture, range: Option<IntensityRange>) -> Self {
        Self { neighbour: Some((neighbour, range)), ..self }
    }

    /// The picture, or for one channel of several that and the next as two colours.
    pub fn colours(&self) -> Cow<'a, Picture> {
        match self.neighbour {
            Some(neighbour) => Cow::Owned(Picture::composite(&[(self.picture, self.range), neighbour])),
            None => Cow::Borrowed(self.picture),
        }
    }

    pub fn grey(&self) -> &Levels<'a> {
        self.grey.get_or_init(|| Levels::grey(self.picture, self.range))
    }

    pub fn lab(&self) -> &Lab {
        self.lab.get_or_init(|| Lab::of(self.picture, self.range, self.patch))
    }
}
