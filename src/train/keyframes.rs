//! A few samples of each class that stand for all of it (Turtinen 2007, 4.1).

use crate::Result;
use crate::classify::Examples;
use crate::maps::{Som, SomOptions, kmeans};
use crate::math::{self, Distance, Matrix, Random, References};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString, VariantArray};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumString,
    VariantArray,
    SerializeDisplay,
    DeserializeFromStr,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::unknown_name::<Self>)]
pub enum Selection {
    #[default]
    ClassSom,
    CommonSom,
    /// Adds whichever sample puts most others right: the baseline.
    Greedy,
}

/// The indices, in rising order, of at most `count` examples for each class; for the greedy search, on average.
pub fn select(
    examples: &Examples,
    count: usize,
    selection: Selection,
    distance: Distance,
    seed: u64,
) -> Result<Vec<usize>> {
    let mut random = Random::new(seed);
    let options = |width, height| SomOptions { width, height, distance, seed, radius: 0.4, ..SomOptions::default() };
    let common =
        (selection == Selection::CommonSom).then(|| Som::fit(examples.rows.view(), &options(15, 12))).transpose()?;
    let mut chosen = Vec::new();
    if selection == Selection::Greedy {
        chosen = greedy(examples, count, distance, &mut random);
    }
    for members in examples.by_class().iter().filter(|members| selection != Selection::Greedy && !members.is_empty()) {
        if members.len() <= count {
            chosen.extend(members);
            continue;
        }
        let rows = math::select(examples.rows.view(), members);
        let side = 5.max((2.0 * count as f32).sqrt().ceil() as usize);
        let nodes: Matrix = match &common {
            Some(som) => math::select(
                som.codebook.view(),
                &som.assign(rows.view()).iter().map(|won| won.index as usize).collect::<Vec<_>>(),
            ),
            None => Som::fit(rows.view(), &options(side, side))?.codebook,
        };
        let centres = kmeans::cluster(nodes.view(), count, distance, 3, &mut random).centres;
        let mut distances = math::owned(References::new(distance, centres.view()).distances(rows.view()).t());
        for centre in 0..centres.nrows() {
            let nearest = math::argmin(math::row(&distances, centre));
            distances.column_mut(nearest).fill(f32::INFINITY);
            chosen.push(members[nearest]);
        }
    }
    chosen.sort_unstable();
    Ok(chosen)
}

fn greedy(examples: &Examples, count: usize, distance: Distance, random: &mut Random) -> Vec<usize> {
    let pool = crate::classify::examples::stratified(&examples.by_class(), 1000, random);
    let sample = examples.select(&pool);
    // A row for each candidate: how far every sample is from it.
    let distances = math::owned(References::new(distance, sample.rows.view()).distances(sample.rows.view()).t());
    let mut nearest = vec![(f32::INFINITY, false); pool.len()];
    let mut chosen: Vec<usize> = Vec::new();
    let mut take = |candidate: usize, nearest: &mut [(f32, bool)]| {
        for (best, &distance, &label) in itertools::izip!(nearest, math::row(&distances, candidate), &sample.labels) {
            *best = if distance < best.0 { (distance, label == sample.labels[candidate]) } else { *best };
        }
        chosen.push(pool[candidate]);
    };
    let mut is_free = vec![true; pool.len()];
    // Each class starts with its most central sample, so that none is left without.
    let medoid = |members: &Vec<usize>| {
        let spreads: Vec<f32> =
            members.iter().map(|&one| members.iter().map(|&other| distances[(one, other)]).sum()).collect();
        members.get(math::argmin(&spreads)).copied()
    };
    let mut starts: Vec<usize> = sample.by_class().iter().filter_map(medoid).collect();
    for _ in 0..(count * starts.len()).min(pool.len()) {
        let gain = |candidate: usize| {
            let captured = itertools::izip!(&nearest, math::row(&distances, candidate), &sample.labels)
                .filter(|(best, distance, _)| **distance < best.0);
            captured
                .map(|(best, _, &label)| i32::from(label == sample.labels[candidate]) - i32::from(best.1))
                .sum::<i32>()
        };
        let best = starts.pop().or_else(|| {
            (0..pool.len()).filter(|&one| is_free[one]).max_by_key(|&one| (gain(one), nearest[one].0.to_bits()))
        });
        if let Some(best) = best {
            is_free[best] = false;
            take(best, &mut nearest);
        }
    }
    chosen
}
