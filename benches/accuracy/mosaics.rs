//! The scene default on pure texture: each mosaic is learnt from one square per region, and segmented flipped.

use crate::data::{self, Hits};
use crate::table::{Table, mean, percent, range};
use anyhow::{Context, Result, bail};
use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use std::path::Path;
use textonic::features::Purpose;
use textonic::imaging::mask::UNLABELLED;
use textonic::imaging::{Mask, Picture, Plane};
use textonic::model::Answer;
use textonic::train::Effort;

/// All of the suite Outex_US_00000.
const MOSAICS: usize = 100;
/// The side, in pixels, of the one labelled square in each region.
const SQUARE: usize = 64;

#[derive(Clone, Copy)]
enum Flip {
    LeftToRight,
    TopToBottom,
}

impl Flip {
    const ALL: [Self; 2] = [Self::LeftToRight, Self::TopToBottom];

    fn title(self) -> &'static str {
        match self {
            Self::LeftToRight => "Left to right",
            Self::TopToBottom => "Top to bottom",
        }
    }

    fn picture(self, picture: &Picture) -> Picture {
        let exif_orientation = match self {
            Self::LeftToRight => 2,
            Self::TopToBottom => 4,
        };
        picture.clone().oriented(exif_orientation)
    }

    fn mask(self, mask: &Mask) -> Mask {
        Plane::from_fn(mask.width, mask.height, |x, y| match self {
            Self::LeftToRight => mask.at(mask.width - 1 - x, y),
            Self::TopToBottom => mask.at(x, mask.height - 1 - y),
        })
    }
}

struct Accuracy {
    all_pixels: f64,
    outside_squares: f64,
}

/// The truth in only the square that lies wholly in each region and nearest to its centroid.
fn squares(truth: &Mask) -> Result<Mask> {
    let mut squares = Plane::filled(truth.width, truth.height, UNLABELLED);
    for region in truth.data.iter().copied().dedup().unique() {
        let pixels = iproduct!(0..truth.height, 0..truth.width).filter(|&(y, x)| truth.at(x, y) == region);
        let middle_x = mean(pixels.clone().map(|(_, x)| x as f64));
        let middle_y = mean(pixels.clone().map(|(y, _)| y as f64));
        let offset = |corner: usize, middle: f64| (corner + SQUARE / 2).abs_diff(middle as usize).pow(2);
        let is_inside = |&(top, left): &(usize, usize)| {
            (top..top + SQUARE).all(|y| truth.row(y)[left..left + SQUARE].iter().all(|&id| id == region))
        };
        let (top, left) = pixels
            .filter(|&(top, left)| top + SQUARE <= truth.height && left + SQUARE <= truth.width)
            .sorted_by_key(|&(top, left)| offset(left, middle_x) + offset(top, middle_y))
            .find(is_inside)
            .with_context(|| format!("region {region} has no room for a square"))?;
        for y in top..top + SQUARE {
            squares.row_mut(y)[left..left + SQUARE].fill(region);
        }
    }
    Ok(squares)
}

/// The accuracy for each flip.
fn measure(picture: Picture, truth: Mask) -> Result<Vec<Accuracy>> {
    let squares = squares(&truth)?;
    let pictures = [picture];
    let outside = Plane::from_fn(truth.width, truth.height, |x, y| {
        if squares.at(x, y) == UNLABELLED { truth.at(x, y) } else { UNLABELLED }
    });
    let config = data::default_config(&pictures, false);
    let classes = data::numbered_classes(std::slice::from_ref(&truth));
    let all_features = data::extract(&config, &pictures, Purpose::Training)?;
    let training_spec =
        data::training_spec(&config, &classes, [(all_features.features[0].layout, data::layer(&squares))]);
    let model = training_spec.train(&all_features, Effort::Full)?.model;
    let score = |flip: Flip| {
        let Answer::Mask(found) = model.classify(&flip.picture(&pictures[0]))? else { bail!("expected a mask") };
        let found = flip.mask(&found);
        Ok(Accuracy {
            all_pixels: Hits::of(&found, &truth).accuracy(),
            outside_squares: Hits::of(&found, &outside).accuracy(),
        })
    };
    Flip::ALL.into_iter().map(score).collect()
}

pub fn run(folder: &Path) -> Result<()> {
    let one = |index| {
        let path = |kind| folder.join(format!("outex-us-00000/{kind}/{index:03}.png"));
        measure(data::picture(&path("images"))?, data::mask(&path("masks"))?)
    };
    let results: Vec<_> = (0..MOSAICS).into_par_iter().map(one).collect::<Result<_>>()?;
    let table = Table::new(&["Flip", "All pixels", "Outside the squares", "Worst to best mosaic"]);
    for (index, flip) in Flip::ALL.into_iter().enumerate() {
        let all_pixels = results.iter().map(|mosaic| mosaic[index].all_pixels);
        let outside_squares = results.iter().map(|mosaic| mosaic[index].outside_squares);
        table.row(flip.title(), [percent(mean(all_pixels.clone())), percent(mean(outside_squares)), range(all_pixels)]);
    }
    Ok(())
}
