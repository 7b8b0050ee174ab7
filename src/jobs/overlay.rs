//! The job that draws labels or a result for the screen.

use super::{Host, Job, Opaque};
use crate::Result;
use crate::imaging::mask::{IDS, UNLABELLED};
use crate::imaging::{Mask, Picture, Plane, Rect};
use crate::labels::{Class, IGNORED, Label, Layer, Layout, Origin, overrides};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use strum::VariantArray;

/// The opacity of a class's colour over an image: clear to see, and leaving the texture to be seen too.
pub const TINT_OPACITY: u8 = 120;
/// Direct labels are stronger and suggestions striped, so that the three can be told apart.
const DIRECT_BOOST: u8 = 45;
const STRIPE_BOOST: u8 = 70;
const STRIPE_PERIOD: usize = 8;
const STRIPE_WIDTH: usize = 3;
/// Borders are nearly solid, so that classes of like colour still part.
const BORDER_OPACITY: u8 = 235;
/// Around a stroke, which would otherwise vanish in a result of its own class.
const RIM: Rgba = [255, 255, 255, 230];
const ERROR_COLOUR: Rgba = [255, 32, 96, 200];
const TRANSPARENT: Rgba = [0; 4];

type Rgba = [u8; 4];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Overlay {
    Labels(Arc<Layer>),
    /// The [final mask](crate::labels::final_mask) of a model's result and these labels.
    Result(Arc<Opaque<Mask>>, Option<Arc<Layer>>),
    /// Where a model's result differs from this ground truth.
    Errors(Arc<Opaque<Mask>>, Arc<Layer>),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct DrawOverlay {
    pub layout: Layout,
    /// With one that stands for what is ignored.
    pub classes: Vec<Class>,
    pub overlay: Overlay,
    /// Of the classes' colours. Without one, only their outlines are drawn.
    pub opacity: Option<u8>,
    pub part: Rect,
    /// The long side of that part on the screen.
    pub side: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Drawing {
    pub width: usize,
    #[serde(with = "serde_bytes")]
    pub rgba: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, VariantArray)]
enum Kind {
    Blank,
    Plain,
    Direct,
    Suggested,
    Error,
}

/// What one pixel of the drawing shows.
#[derive(Clone, Copy, PartialEq)]
struct Cell {
    kind: Kind,
    /// What is ignored has the id of no class.
    id: u8,
}

impl Cell {
    const BLANK: Self = Self { kind: Kind::Blank, id: UNLABELLED };

    fn of(Label { class, origin }: Label) -> Self {
        let kind = match origin {
            Origin::Direct => Kind::Direct,
            Origin::Suggested => Kind::Suggested,
            Origin::Cluster | Origin::Answer => Kind::Plain,
        };
        Self { kind, id: if class == IGNORED { UNLABELLED } else { class as u8 } }
    }
}

impl Job for DrawOverlay {
    type Output = Drawing;

    fn run(self, _: &dyn Host) -> Result<Drawing> {
        let (width, height) = self.size();
        let mut cells = Plane::filled(width, height, Cell::BLANK);
        match &self.overlay {
            Overlay::Labels(layer) => self.lay_over(&mut cells, layer.rects()),
            Overlay::Result(result, labels) => {
                let cell = |id| if id == UNLABELLED { Cell::BLANK } else { Cell { kind: Kind::Plain, id } };
                cells = self.sampled(&result.open()?).map(cell);
                self.lay_over(&mut cells, labels.iter().flat_map(|labels| overrides(labels, &self.layout)));
            }
            Overlay::Errors(result, truth) => {
                self.lay_over(&mut cells, truth.rects().filter(|(_, label)| label.is_taught()));
                for (cell, id) in cells.data.iter_mut().zip(self.sampled(&result.open()?).data) {
                    let is_wrong = *cell != Cell::BLANK && cell.id != id;
                    *cell = Cell { kind: if is_wrong { Kind::Error } else { Kind::Blank }, ..Cell::BLANK };
                }
            }
        }
        Ok(Drawing { width, rgba: self.painted(&cells).into_flattened() })
    }
}

impl DrawOverlay {
    /// A whole multiple of the part's where that can be, so that each of its pixels is a square.
    fn size(&self) -> (usize, usize) {
        let Rect { width, height, .. } = self.part;
        match (self.side as f32 / width.max(height) as f32).round() as usize {
            0 => Picture::fitted_size(width, height, self.side),
            factor => (factor * width, factor * height),
        }
    }

    /// A mask may be of any size that covers the image.
    fn sampled(&self, mask: &Mask) -> Mask {
        let (width, height) = self.size();
        let places = |count: usize, start: usize, len: usize, image_len: usize, mask_len: usize| {
            let in_image = move |at: usize| start as f64 + (at as f64 + 0.5) * len as f64 / count as f64;
            Vec::from_iter((0..count).map(|at| (in_image(at) * mask_len as f64 / image_len as f64) as usize))
        };
        let columns = places(width, self.part.x, self.part.width, self.layout.width, mask.width);
        let rows = places(height, self.part.y, self.part.height, self.layout.height, mask.height);
        Mask::from_fn(width, height, |x, y| mask.at(columns[x], rows[y]))
    }

    /// The thinnest label still gets a pixel.
    fn lay_over(&self, cells: &mut Plane<Cell>, labels: impl Iterator<Item = (Rect, Label)>) {
        let part = self.part;
        for (rect, label) in labels {
            let Some(seen) = rect.intersection(part) else { continue };
            let in_part = Rect { x: seen.x - part.x, y: seen.y - part.y, ..seen };
            cells.fill(in_part.rescaled((part.width, part.height), (cells.width, cells.height)), Cell::of(label));
        }
    }

    /// For each id.
    fn colours(&self, kind: Kind) -> [Rgba; IDS] {
        let boost = match kind {
            Kind::Blank => return [TRANSPARENT; IDS],
            Kind::Error => return [ERROR_COLOUR; IDS],
            Kind::Plain => 0,
            Kind::Direct => DIRECT_BOOST,
            Kind::Suggested => STRIPE_BOOST,
        };
        let opacity = self.opacity.map_or(0, |opacity| opacity.saturating_add(boost));
        let mut colours = [TRANSPARENT; IDS];
        for &Class { id, colour: [red, green, blue], .. } in &self.classes {
            colours[usize::from(Cell::of(Label::direct(id)).id)] = [red, green, blue, opacity];
        }
        colours
    }

    fn painted(&self, cells: &Plane<Cell>) -> Vec<Rgba> {
        let colours = Vec::from_iter(Kind::VARIANTS.iter().map(|&kind| self.colours(kind)));
        let mut pixels = cells.map(|cell| colours[cell.kind as usize][usize::from(cell.id)]).data;
        let mut mark = |at: usize, own: Cell, other: Cell| match (own.kind, other.kind) {
            (Kind::Plain | Kind::Blank | Kind::Suggested, Kind::Direct) => pixels[at] = RIM,
            (Kind::Plain | Kind::Direct | Kind::Suggested, _) => pixels[at][3] = pixels[at][3].max(BORDER_OPACITY),
            (Kind::Blank | Kind::Error, _) => {}
        };
        let width = cells.width;
        for (at, &own) in cells.data.iter().enumerate() {
            for (next, is_beside) in [(at + 1, true), (at + width, false)] {
                if let Some(&other) = cells.data.get(next).filter(|&&other| other != own)
                    && !(is_beside && next.is_multiple_of(width))
                {
                    mark(at, own, other);
                    mark(next, other, own);
                }
            }
        }
        for (at, _) in cells.data.iter().enumerate().filter(|(_, cell)| cell.kind == Kind::Suggested) {
            if (at % width + at / width) % STRIPE_PERIOD >= STRIPE_WIDTH {
                pixels[at] = TRANSPARENT;
            }
        }
        pixels
    }
}
