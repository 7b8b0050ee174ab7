//! From original images to a pack of their features and previews.

use crate::Result;
use crate::features::{FeatureConfig, Purpose, Signal};
use crate::imaging::{self, Picture};
use crate::jobs::{Host, Job, Original, Part, Span, encode};
use crate::labels::{EmptyPixels, Grid};
use serde::{Deserialize, Serialize};

/// The longer side of the preview of an image that is one sample, and so is mostly seen as a tile.
const WHOLE_IMAGE_PREVIEW_SIDE: usize = 640;
/// With patches, each gets this many pixels of the preview so that it stays recognisable,
const PREVIEW_PIXELS_PER_PATCH: usize = 16;
/// within a side that fills a panel and one that browsers still take as a canvas.
pub const MIN_PREVIEW_SIDE: usize = 1024;
const MAX_PREVIEW_SIDE: usize = 4096;

/// Makes a pack: the features of some images, and after them all, a JPEG of each to show.
#[derive(Serialize, Deserialize)]
pub struct ExtractFeatures {
    pub config: FeatureConfig,
    pub images: Vec<ImageToExtract>,
    /// Without them, each preview is an empty span.
    pub previews: bool,
}

#[derive(Serialize, Deserialize)]
pub struct ImageToExtract {
    pub original: Original,
    /// Its preview from an earlier pack, if that is worth reading instead of making it again.
    pub earlier_preview: Option<Part>,
}

/// Where one image's results are in the blob, and what the page needs to know of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extracted {
    pub image_features: Span,
    pub preview: Span,
    pub empty: EmptyPixels,
    pub signal: Signal,
}

/// An image whose features are written, and whose preview waits for those of the other images to be.
struct Unfinished {
    extracted: Extracted,
    jpeg: Vec<u8>,
}

impl Job for ExtractFeatures {
    type Output = Vec<Result<Extracted>>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let unfinished: Vec<_> = self.images.iter().map(|image| self.extract(image, host)).collect();
        let finish = |Unfinished { extracted, jpeg }| Extracted { preview: host.emit(&jpeg), ..extracted };
        Ok(unfinished.into_iter().map(|image| image.map(finish)).collect())
    }
}

impl ExtractFeatures {
    fn extract(&self, image: &ImageToExtract, host: &dyn Host) -> Result<Unfinished> {
        let picture = image.original.picture(host)?;
        let features = self.config.extract(&picture, Purpose::Both)?;
        let jpeg = if self.previews { image.preview(&picture, features.layout.grid, host)? } else { Vec::new() };
        let image_features = host.emit(&encode(&features));
        let extracted = Extracted { image_features, preview: 0..0, empty: features.empty, signal: features.signal };
        Ok(Unfinished { extracted, jpeg })
    }
}

impl ImageToExtract {
    fn preview(&self, picture: &Picture, grid: Grid, host: &dyn Host) -> Result<Vec<u8>> {
        let side = preview_side(grid).min(picture.width.max(picture.height));
        // An earlier preview only saves time, so one that cannot be read is simply made again.
        if let Some(part) = &self.earlier_preview
            && let Ok(jpeg) = host.read(part)
            && let Ok(pages) = imaging::headers(&jpeg)
            && pages[0].width.max(pages[0].height) >= side
        {
            return Ok(jpeg);
        }
        preview(picture, grid, &[])
    }
}

fn preview_side(grid: Grid) -> usize {
    match grid.count() {
        1 => WHOLE_IMAGE_PREVIEW_SIDE,
        _ => (PREVIEW_PIXELS_PER_PATCH * grid.cols().max(grid.rows())).clamp(MIN_PREVIEW_SIDE, MAX_PREVIEW_SIDE),
    }
}

/// A JPEG of these channels, as large as the grid calls for.
pub(in crate::jobs) fn preview(picture: &Picture, grid: Grid, channels: &[usize]) -> Result<Vec<u8>> {
    imaging::encode_jpeg(&picture.shown(channels).shrunk_for(picture.width.max(picture.height), preview_side(grid)))
}
