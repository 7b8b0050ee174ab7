//! What the pixels themselves decide: whether exposure counts, whether a class is thin, and the stage's weight.

use super::reading::PixelRows;
use super::sampling::Sample;
use crate::features::filter_bank::Responses;
use crate::features::levelling::Variances;
use crate::math::{self, Matrix};
use crate::model::Levelling;
use itertools::{Itertools, izip};

/// Further images are expected to differ in exposure by this many of 255 grey levels, even if the taught ones do not.
const EXPOSURE_SPREAD: f32 = 10.0;
/// They also differ in how much they have of each class, which moves their mean by this share of the classes' variance.
const COMPOSITION_VARIANCE: f32 = 0.25;
/// An image with less than this share of the spread of the flattest taught one is taken to be all one class.
const ONE_CLASS_SPREAD: f32 = 0.5;
/// A class stands out where its mean contrast with its surroundings is this many times that of any pixel.
const MIN_CONTRAST_OF_THIN: f32 = 1.1;

/// The weights that are tried on held-out masks.
const WEIGHTS: [f32; 4] = [0.5, 0.7, 0.85, 1.0];
/// The stage must leave less than this share of the patches' errors. Those are counted before the patches follow the
/// image's edges, which mends about as many, in far less time.
const MAX_ERRORS_LEFT: f32 = 0.92;

/// Levels the images if their own mean is the better zero for telling the classes apart. The `pixels` are not levelled.
pub fn levelling(pixels: &PixelRows, grey_column: usize, labels: &[u16]) -> Option<Levelling> {
    let grey = pixels.rows.column(grey_column);
    let plain = Variances::of(labels.iter().zip(grey.iter().copied()));
    let levelled =
        Variances::of(izip!(labels, grey, &pixels.brightness).map(|(label, grey, image)| (label, grey - image.mean)));
    if levelled.separation(COMPOSITION_VARIANCE * levelled.between) <= plain.separation(EXPOSURE_SPREAD.powi(2)) {
        return None;
    }
    let images = pixels.brightness.iter().dedup().collect_vec();
    Some(Levelling {
        usual_mean: images.iter().map(|image| image.mean).sum::<f32>() / images.len() as f32,
        min_spread: ONE_CLASS_SPREAD * images.iter().map(|image| image.spread).fold(f32::MAX, f32::min),
    })
}

/// Whether the strokes of some class lie on something darker or brighter than what is right beside it, such as a crack
/// or a particle. A thin stroke across a wide region does not.
pub fn has_thin_class(sample: &Sample, labelled: &Matrix, probes: &Matrix) -> bool {
    let usual = probes.column(Responses::FINE_CONTRAST).pow2().mean().unwrap_or(0.0).sqrt();
    let contrasts = sample.points().zip(labelled.column(Responses::FINE_CONTRAST));
    let of_strokes = contrasts.filter(|((_, point), _)| point.stratum.is_direct);
    let by_class = of_strokes.map(|((_, point), &contrast)| (point.stratum.class, contrast)).into_group_map();
    by_class.values().any(|own| own.iter().sum::<f32>().abs() > MIN_CONTRAST_OF_THIN * usual * own.len() as f32)
}

/// Pixels that neither the patches' classifier nor the stage was trained on.
pub struct HeldOutPixels {
    pub labels: Vec<u16>,
    pub own_scores: Matrix,
    pub patch_scores: Matrix,
}

impl HeldOutPixels {
    /// The best weight for the stage, and whether it beats the patches alone. `shares` are those of all labels.
    pub fn best_weight(&self, shares: &[f32]) -> (f32, bool) {
        let errors = WEIGHTS.map(|weight| self.errors(weight, shares));
        let best = math::argmin(&errors.map(|[of_pixels, of_classes]| of_pixels + of_classes));
        let left =
            izip!(errors[best], self.errors(0.0, shares)).map(|(own, of_patches)| own / (of_patches + f32::EPSILON));
        (WEIGHTS[best], left.sum::<f32>() / 2.0 < MAX_ERRORS_LEFT)
    }

    /// The share of the pixels that are wrong, and what the classes' mean IoU lacks of one.
    fn errors(&self, weight: f32, shares: &[f32]) -> [f32; 2] {
        let scores = &self.own_scores * weight + &self.patch_scores * (1.0 - weight);
        let mut confusion = Matrix::zeros((shares.len(), shares.len()));
        for (&label, scores) in self.labels.iter().zip(math::rows(&scores)) {
            confusion[(usize::from(label), math::argmax(scores))] += 1.0;
        }
        // Rare classes were drawn more often than they occur.
        for (row, share) in math::rows_mut(&mut confusion).zip(shares) {
            math::normalise(row);
            row.iter_mut().for_each(|cell| *cell *= share);
        }
        let iou = |class: usize| {
            let actual = confusion.row(class).sum();
            let right = confusion[(class, class)];
            (actual > 0.0).then(|| right / (actual + confusion.column(class).sum() - right))
        };
        let ious = (0..shares.len()).filter_map(iou).collect_vec();
        [1.0 - confusion.diag().sum() / confusion.sum(), 1.0 - ious.iter().sum::<f32>() / ious.len() as f32]
    }
}
