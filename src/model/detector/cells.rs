//! What a detector sees of an image: the network's tokens, or without the network its patches.

use crate::features::{Block, FeatureConfig, ImageFeatures, Resolution, Role};
use crate::imaging::Rect;
use crate::labels::Layout;
use crate::math::{self, Matrix};
use crate::network::DIMS;
use serde::{Deserialize, Serialize};

/// So much of an image's mean cell is taken off its cells. That evens out the light, and what is left still shows a
/// part that is wrong all over.
const CENTRING: f32 = 0.5;

/// What is not the part, at the same place in every image: a square of bits that is stretched over it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Outside {
    /// Empty where nothing is.
    rows: Vec<u64>,
}

impl Outside {
    pub const SIDE: usize = 64;

    pub fn from_fn(is_outside: impl Fn(usize, usize) -> bool) -> Self {
        let row = |y| (0..Self::SIDE).map(|x| u64::from(is_outside(x, y)) << x).sum();
        let rows: Vec<u64> = (0..Self::SIDE).map(row).collect();
        if rows.iter().all(|&row| row == 0) { Self::default() } else { Self { rows } }
    }

    pub fn at(&self, x: usize, y: usize) -> bool {
        self.rows.get(y).is_some_and(|row| row >> x & 1 == 1)
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// A line of `#` and `.` for each row, as files hold it.
    pub fn to_lines(&self) -> Vec<String> {
        let line = |y| (0..Self::SIDE).map(|x| if self.at(x, y) { '#' } else { '.' }).collect();
        (0..self.rows.len()).map(line).collect()
    }

    pub fn from_lines(lines: &[String]) -> Self {
        Self::from_fn(|x, y| lines.get(y).is_some_and(|line| line.as_bytes().get(x) == Some(&b'#')))
    }
}

/// Where the cells lie in their image.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CellGrid {
    pub layout: Layout,
    /// The cropped image's width and height in cells. The last column and row may reach beyond it.
    pub extent: [f64; 2],
}

impl CellGrid {
    pub fn cols(&self) -> usize {
        self.extent[0].ceil() as usize
    }

    pub fn rows(&self) -> usize {
        self.extent[1].ceil() as usize
    }

    /// In the image's pixels.
    pub fn cell_size(&self) -> [f64; 2] {
        [self.layout.area.width as f64 / self.extent[0], self.layout.area.height as f64 / self.extent[1]]
    }

    /// A cell and so many around it, as far as they lie in the cropped image.
    pub fn around(&self, cell: usize, reach: usize) -> Rect {
        let area = self.layout.area;
        let span = |at: usize, size: f64, len: usize| {
            let start = ((at.saturating_sub(reach) as f64 * size) as usize).min(len - 1);
            start..(((at + reach + 1) as f64 * size).ceil() as usize).clamp(start + 1, len)
        };
        let [width, height] = self.cell_size();
        let across = span(cell % self.cols(), width, area.width);
        let down = span(cell / self.cols(), height, area.height);
        Rect { x: area.x + across.start, y: area.y + down.start, width: across.len(), height: down.len() }
    }

    /// In shares of the cropped image.
    fn middle(&self, cell: usize) -> [f64; 2] {
        let place = [cell % self.cols(), cell / self.cols()];
        [0, 1].map(|axis| (place[axis] as f64 + 0.5).min(self.extent[axis] - 1e-3) / self.extent[axis])
    }
}

/// The cells of an image that show the part.
pub struct PartCells {
    pub grid: CellGrid,
    /// The cell of each row.
    pub places: Vec<usize>,
    pub rows: Matrix,
}

/// A flaw must not spread into the cells of its whole region.
fn is_near(block: &Block) -> bool {
    block.role != Role::Position && matches!(block.resolution, Resolution::Patch | Resolution::Neighbourhood)
}

impl PartCells {
    pub fn dims(config: &FeatureConfig) -> usize {
        if config.uses_network() { config.token_dims() } else { config.spec().blocks().columns(is_near).len() }
    }

    pub fn of(config: &FeatureConfig, features: &ImageFeatures, outside: &Outside) -> Self {
        let layout = features.layout;
        let tokens = features.tokens.as_ref().filter(|_| config.uses_network());
        let of_patches = [layout.grid.width, layout.grid.height].map(|side| side as f64 / layout.grid.patch as f64);
        let grid = CellGrid { layout, extent: tokens.map_or(of_patches, |tokens| tokens.extent()) };
        let shows_the_part = |&cell: &usize| {
            let [x, y] = grid.middle(cell);
            let patch = (y * of_patches[1]) as usize * layout.grid.cols() + (x * of_patches[0]) as usize;
            let side = Outside::SIDE as f64;
            !outside.at((x * side) as usize, (y * side) as usize) && !features.empty.covers_patch(patch)
        };
        let places: Vec<usize> = (0..grid.cols() * grid.rows()).filter(shows_the_part).collect();
        let mut rows = match tokens {
            Some(tokens) => at_unit_length(tokens.at(places.iter().map(|&cell| grid.middle(cell)))),
            None => {
                math::select_columns(&config.expand(features, Some(&places)), &config.spec().blocks().columns(is_near))
            }
        };
        if !places.is_empty() {
            rows -= &(math::mean(rows.view()) * CENTRING);
        }
        Self { grid, places, rows }
    }
}

/// Each layer's by itself.
fn at_unit_length(mut tokens: Matrix) -> Matrix {
    for token in tokens.as_slice_mut().expect("row-major").chunks_mut(DIMS) {
        let mut token = ndarray::aview_mut1(token);
        let length = token.dot(&token).sqrt().max(f32::EPSILON);
        token /= length;
    }
    tokens
}
