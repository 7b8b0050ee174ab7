//! From the probabilities of an image's patches to its mask, at the detail asked for.

use super::outline::{self, Outline};
use super::probabilities::{Probabilities, Wanted};
use super::{Detail, Model, Original, PatchScores, PixelStage, discs};
use crate::Result;
use crate::features::ImageFeatures;
use crate::features::filter_bank::{Learned, PixelSource};
use crate::imaging::{Mask, Rect, mask::UNLABELLED};
use crate::labels::{Class, Layout};
use crate::math::{self, Matrix};

/// An image that is to get a mask.
pub struct Segmenting<'a, 'picture> {
    pub features: &'a ImageFeatures,
    /// Of its patches, at that detail.
    pub probabilities: &'a Matrix,
    pub detail: Detail,
    pub original: Original<'picture>,
}

pub struct Segmentation {
    pub mask: Mask,
    /// Of the model's classes.
    pub probabilities: Probabilities,
}

impl Model {
    /// The probabilities of patches as masks go by them: under the classes' sensitivities, and for a single class with
    /// those of "unknown" as a second column.
    pub fn for_masks(&self, probabilities: &Matrix) -> Matrix {
        let mut weighted = probabilities.clone();
        if self.classes.len() == 1 {
            weighted = math::join(&[weighted, 1.0 - probabilities]);
        }
        if self.classes.iter().any(|class| class.sensitivity != 0) {
            let mut odds = self.log_odds();
            math::exp_scaled(&mut odds, 1.0);
            for row in math::rows_mut(&mut weighted) {
                row.iter_mut().zip(&odds).for_each(|(share, odds)| *share *= odds);
                math::normalise(row);
            }
        }
        weighted
    }

    fn log_odds(&self) -> Vec<f32> {
        self.classes.iter().map(Class::log_odds).collect()
    }

    /// Class ids at `size`, which covers the whole image. Empty pixels are unlabelled, as is what a model of one class
    /// does not know.
    pub fn segment(&self, image: &Segmenting, size: (usize, usize)) -> Result<Mask> {
        self.segment_part(image, size, image.features.layout.area)
    }

    /// The same sooner, as the pixel stage works only on a `part` of the image. The rest is drawn patch by patch.
    pub fn segment_part(&self, image: &Segmenting, size: (usize, usize), part: Rect) -> Result<Mask> {
        Ok(self.draw(image, size, part, Wanted::Mask)?.mask)
    }

    /// At the image's own size.
    pub fn segmentation(&self, image: &Segmenting, wanted: Wanted) -> Result<Segmentation> {
        let layout = &image.features.layout;
        wanted.check(layout, self.classes.len())?;
        let mut found = self.draw(image, (layout.width, layout.height), layout.area, wanted)?;
        found.probabilities.0.truncate(self.classes.len());
        found.probabilities.agree_with(&found.mask, &self.classes);
        if wanted == Wanted::MaskAndProbabilities {
            image.features.empty.rects().for_each(|rect| found.probabilities.overrule(rect, None));
        }
        Ok(found)
    }

    fn draw(&self, image: &Segmenting, size: (usize, usize), part: Rect, wanted: Wanted) -> Result<Segmentation> {
        let &Segmenting { features, detail, original, .. } = image;
        let layout = &features.layout;
        let ids: Vec<u8> = self.classes.iter().map(|class| class.id as u8).chain([UNLABELLED]).collect();
        let patches = &self.for_masks(image.probabilities);
        let blocks = || outline::blocks(patches, layout, &ids, size);
        let blank = || Mask::filled(size.0, size.1, UNLABELLED);
        let spread = |small: Probabilities| small.spread_over(outline::scaled_area(layout, size), size);
        let of_outline = |outline: Outline| (outline.draw(blank(), layout, &ids), spread(outline.probabilities));
        let (mut mask, probabilities) = match (detail, &self.pixels, &features.guide) {
            (Detail::Discs, ..) => of_outline(discs::outline(self, &*original()?, wanted)?),
            (Detail::Pixels, Some(stage), _) => match part.intersection(layout.area) {
                Some(part) => {
                    let (outline, area) = self.classify_pixels(stage, image, patches, part, wanted)?;
                    let under = if area == layout.area { blank() } else { blocks() };
                    (outline.draw(under, &Layout { area, ..*layout }, &ids), spread(outline.probabilities))
                }
                None => (blocks(), Probabilities::default()),
            },
            (Detail::Pixels, None, Some(guide)) => {
                of_outline(Outline::along_edges(patches, layout.grid, guide, wanted))
            }
            _ if wanted == Wanted::Mask => (blocks(), Probabilities::default()),
            _ => (blocks(), Probabilities::of_patches(patches, layout, size)),
        };
        features.empty.clear(&mut mask, layout);
        Ok(Segmentation { mask, probabilities })
    }

    /// With the area of the image that the outline covers, which is `part` to the stage's nearest pixels.
    fn classify_pixels(
        &self,
        stage: &PixelStage,
        image: &Segmenting,
        probabilities: &Matrix,
        part: Rect,
        wanted: Wanted,
    ) -> Result<(Outline<u8>, Rect)> {
        let Layout { width, height, area, grid, .. } = image.features.layout;
        let picture = (image.original)()?;
        let config = stage.scale.applied_to(&self.config, width, height);
        let learned = Learned::of(image.features.tokens.as_ref(), stage.token_axes.as_ref());
        let source = PixelSource::new(&config, &picture, stage.colours)?.with(learned);
        let scaled = part.relative_to(area).rescaled((area.width, area.height), source.size());
        let outline = stage.outline(&source, &PatchScores::new(probabilities, grid), &self.log_odds(), scaled, wanted);
        let covered = scaled.rescaled(source.size(), (area.width, area.height));
        Ok((outline, Rect { x: area.x + covered.x, y: area.y + covered.y, ..covered }))
    }
}
