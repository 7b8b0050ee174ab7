//! From original images to a pack of their features and previews.

use crate::Result;
use crate::features::{FeatureConfig, Purpose};
use crate::imaging::{self, Picture};
use crate::jobs::{Host, Job, Original, Part, Span, encode};
use crate::labels::Grid;
use serde::{Deserialize, Serialize};

/// The longer side of the preview of an image that is one sample, and so is mostly seen as a tile.
const WHOLE_IMAGE_PREVIEW_SIDE: usize = 640;
/// With patches, each gets this many pixels of the preview so that it stays recognisable,
const PREVIEW_PIXELS_PER_PATCH: usize = 16;
/// within a side that fills a panel and one that browsers still take as a canvas.
const MIN_PREVIEW_SIDE: usize = 1024;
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

/// Where one image's results are in the blob.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extracted {
    pub image_features: Span,
    pub preview: Span,
}

/// An image whose features are written, and whose preview waits for those of the other images to be.
struct Unfinished {
    image_features: Span,
    jpeg: Vec<u8>,
}

impl Job for ExtractFeatures {
    type Output = Vec<Result<Extracted>>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let unfinished: Vec<_> = self.images.iter().map(|image| self.extract(image, host)).collect();
        let finish = |Unfinished { image_features, jpeg }| Extracted { image_features, preview: host.emit(&jpeg) };
        Ok(unfinished.into_iter().map(|image| image.map(finish)).collect())
    }
}

impl ExtractFeatures {
    fn extract(&self, image: &ImageToExtract, host: &dyn Host) -> Result<Unfinished> {
        let picture = image.original.picture(host)?;
        let features = self.config.extract(&picture, Purpose::Both)?;
        let jpeg = if self.previews { image.preview(&picture, features.layout.grid, host)? } else { Vec::new() };
        Ok(Unfinished { image_features: host.emit(&encode(&features)), jpeg })
    }
}

impl ImageToExtract {
    fn preview(&self, picture: &Picture, grid: Grid, host: &dyn Host) -> Result<Vec<u8>> {
        let side = match grid.count() {
            1 => WHOLE_IMAGE_PREVIEW_SIDE,
            _ => (PREVIEW_PIXELS_PER_PATCH * grid.cols().max(grid.rows())).clamp(MIN_PREVIEW_SIDE, MAX_PREVIEW_SIDE),
        };
        let own_side = picture.width.max(picture.height);
        // An earlier preview only saves time, so one that cannot be read is simply made again.
        if let Some(part) = &self.earlier_preview
            && let Ok(jpeg) = host.read(part)
            && let Ok(pages) = imaging::headers(&jpeg)
            && pages[0].width.max(pages[0].height) >= side.min(own_side)
        {
            return Ok(jpeg);
        }
        imaging::encode_jpeg(&picture.shrunk_for(own_side, side))
    }
}
