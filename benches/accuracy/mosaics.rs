//! The scene default on pure texture: each mosaic is learnt from one square per region, and segmented flipped.

use crate::data;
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

const MOSAICS: usize = 100;
const SQUARE: usize = 64;

/// Each with its EXIF orientation.
const FLIPS: [(&str, u8); 2] = [("Left to right", 2), ("Top to bottom", 4)];

fn flipped(mask: &Mask, exif: u8) -> Mask {
    let at = |x, y| if exif == 2 { mask.at(mask.width - 1 - x, y) } else { mask.at(x, mask.height - 1 - y) };
    Plane::from_fn(mask.width, mask.height, at)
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
        (top..top + SQUARE).for_each(|y| squares.row_mut(y)[left..left + SQUARE].fill(region));
    }
    Ok(squares)
}

/// For each flip, the accuracy on all pixels and on those outside the squares.
fn measure(picture: Picture, truth: Mask) -> Result<Vec<[f64; 2]>> {
    let squares = squares(&truth)?;
    let pictures = [picture];
    let outside = Plane::from_fn(truth.width, truth.height, |x, y| {
        if squares.at(x, y) == UNLABELLED { truth.at(x, y) } else { UNLABELLED }
    });
    let config = data::default_config(&pictures, false);
    let classes = data::numbered_classes(std::slice::from_ref(&truth));
    let all_features = data::describe(&config, &pictures, Purpose::Training)?;
    let training_spec = data::training_spec(&config, &classes, [(all_features[0].layout, data::layer(&squares))]);
    let model = training_spec.train(&all_features, Effort::Full)?.model;
    let score = |&(_, exif): &(&str, u8)| {
        let Answer::Mask(found) = model.classify(&pictures[0].clone().oriented(exif))? else {
            bail!("expected a mask")
        };
        let found = flipped(&found, exif);
        Ok([&truth, &outside].map(|truth| data::hits(&found, truth)).map(|[right, all]| right as f64 / all as f64))
    };
    FLIPS.iter().map(score).collect()
}

pub fn run(folder: &Path) -> Result<()> {
    let one = |index| {
        let path = |kind| folder.join(format!("outex-us-00000/{kind}/{index:03}.png"));
        measure(data::picture(&path("images"))?, data::mask(&path("masks"))?)
    };
    let results: Vec<_> = (0..MOSAICS).into_par_iter().map(one).collect::<Result<_>>()?;
    let table = Table::new(&["Flip", "All pixels", "Outside the squares", "Worst to best mosaic"]);
    for (flip, (title, _)) in FLIPS.iter().enumerate() {
        let column = |index: usize| results.iter().map(move |result| result[flip][index]);
        table.row(title, [percent(mean(column(0))), percent(mean(column(1))), range(column(0))]);
    }
    Ok(())
}
