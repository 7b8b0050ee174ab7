//! What one image's mask is made of, and the mask once it is read.

use super::mask_classes::Matching;
use super::shapes::Shape;
use crate::imaging::mask::{MaskFile, MaskValue};
use crate::imaging::{Mask, Plane};
use crate::labels::{Label, Layer};
use crate::{Result, ensure, error};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Masks are read this many at a time, so that the pages of a stack share a read.
pub const MASKS_AT_ONCE: usize = 20;

/// One page of a file of an import, by the file's place among the entries.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MaskPage {
    pub entry: usize,
    pub page: usize,
}

/// Where one class is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mark {
    /// In black and white.
    File(MaskPage),
    Shape(Shape),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum MaskSource {
    File(MaskPage),
    /// An entry with a page for each class.
    Planes(usize),
    /// Each with its id, from the lowest to the topmost, on a ground of the id `rest`.
    Marks {
        size: (usize, usize),
        rest: u8,
        marks: Vec<(u8, Mark)>,
    },
}

/// A mask as a layer whose classes are indices into its `values`, compact enough to keep until they are matched.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PendingMask {
    /// Width and height.
    pub size: (usize, usize),
    /// As in [`MaskFile`]: each value that occurs, with the colour that the file shows it in.
    pub values: Vec<(MaskValue, Option<[u8; 3]>)>,
    layer: Layer,
}

impl Mark {
    /// The file that it needs, if any.
    pub fn entry(&self) -> Option<usize> {
        if let Self::File(file) = self { Some(file.entry) } else { None }
    }
}

impl MaskSource {
    /// The files that it needs.
    pub fn entries(&self) -> Vec<usize> {
        match self {
            Self::File(MaskPage { entry, .. }) | Self::Planes(entry) => vec![*entry],
            Self::Marks { marks, .. } => marks.iter().filter_map(|(_, mark)| mark.entry()).collect(),
        }
    }

    /// A mask or an error for each source. `read` gives the bytes of an entry.
    pub fn read_all<'a>(
        sources: impl IntoIterator<Item = &'a Self>,
        read: impl Fn(usize) -> Result<Vec<u8>>,
    ) -> Vec<Result<PendingMask>> {
        let mut last: Option<(usize, Arc<Vec<u8>>)> = None;
        let mut read_once = |entry| {
            let bytes = match last.take().filter(|(own, _)| *own == entry) {
                Some((_, bytes)) => bytes,
                None => Arc::new(read(entry)?),
            };
            Ok(last.insert((entry, bytes)).1.clone())
        };
        sources.into_iter().map(|source| source.read(&mut read_once).map(PendingMask::from)).collect()
    }

    fn read(&self, read: &mut dyn FnMut(usize) -> Result<Arc<Vec<u8>>>) -> Result<MaskFile> {
        let ((width, height), rest, marks) = match self {
            Self::File(MaskPage { entry, page }) => return MaskFile::decode_page(&read(*entry)?, *page),
            Self::Planes(entry) => return MaskFile::decode_planes(&read(*entry)?),
            Self::Marks { size, rest, marks } => (*size, *rest, marks),
        };
        let mut mask = Mask::filled(width, height, rest);
        for (id, mark) in marks {
            match mark {
                Mark::Shape(shape) => shape.draw(&mut mask, *id)?,
                Mark::File(file) => draw(&MaskFile::decode_page(&read(file.entry)?, file.page)?, &mut mask, *id)?,
            }
        }
        MaskFile::of_ids(&mask)
    }
}

fn draw(file: &MaskFile, mask: &mut Mask, id: u8) -> Result<()> {
    let marks = file.marks().ok_or_else(|| error!("the mask of a single class must be black and white"))?;
    ensure!(file.pixels.data.len() == mask.data.len(), "the masks of its classes differ in size");
    for (own, &slot) in mask.data.iter_mut().zip(&file.pixels.data) {
        *own = if marks[usize::from(slot)] { id } else { *own };
    }
    Ok(())
}

impl From<MaskFile> for PendingMask {
    fn from(MaskFile { pixels, values }: MaskFile) -> Self {
        let layer = Layer::from_plane(&pixels, |slot| Some(Label::direct(slot.into())));
        Self { size: (pixels.width, pixels.height), values, layer }
    }
}

impl PendingMask {
    /// The pixels of each value, piece by piece.
    pub fn areas(&self) -> impl Iterator<Item = (MaskValue, u64)> {
        self.layer.rects().map(|(rect, slot)| (self.values[usize::from(slot.class)].0, rect.pixels()))
    }

    /// Its values at a smaller size, to be looked at.
    pub fn reduced(&self, (width, height): (usize, usize)) -> Plane<MaskValue> {
        let mut plane = Plane::filled(width, height, MaskValue::Transparent);
        for (rect, slot) in self.layer.rects() {
            plane.fill(rect.rescaled(self.size, (width, height)), self.values[usize::from(slot.class)].0);
        }
        plane
    }

    /// Direct labels of the matched classes.
    pub fn resolve(&self, matching: &Matching) -> Layer {
        let label = |(value, _): &(MaskValue, _)| matching.get(value).copied().map(Label::direct);
        let labels: Vec<Option<Label>> = self.values.iter().map(label).collect();
        self.layer.map(|slot| labels[usize::from(slot.class)])
    }
}
