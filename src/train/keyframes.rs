//! A few samples of each class that stand for all of it (Turtinen 2007, 4.1).

use crate::classify::Examples;
use crate::classify::examples::stratified;
use crate::maps::{Som, SomOptions, kmeans};
use crate::math::{self, Distance, Matrix, Random, References};
use crate::{Error, Result};
use itertools::izip;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString, VariantArray};

/// The map of all classes, with room for each to have its own part.
const COMMON_WIDTH: usize = 15;
const COMMON_HEIGHT: usize = 12;
/// A class's own map has at least this side, and at least this many nodes for each keyframe to be clustered from.
const MIN_SIDE: usize = 5;
const NODES_PER_KEYFRAME: f32 = 2.0;
/// A narrow last neighbourhood, since the nodes stand in for samples and are never looked at.
const RADIUS: f32 = 0.4;
/// k-means depends on where it starts, so the best of a few runs is taken.
const RESTARTS: usize = 3;
/// Each step of the greedy search is quadratic in its samples.
const GREEDY_POOL: usize = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = Error, parse_err_fn = Error::unknown_name::<Self>)]
pub enum Selection {
    /// Clusters the nodes of a SOM of each class.
    #[default]
    ClassSom,
    /// Clusters the nodes that each class wins on one SOM of all.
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
    let options = |width, height| SomOptions { width, height, distance, seed, radius: RADIUS, ..SomOptions::default() };
    let mut chosen = match selection {
        Selection::Greedy => greedy(examples, count, distance, &mut random),
        Selection::ClassSom => {
            let side = MIN_SIDE.max((NODES_PER_KEYFRAME * count as f32).sqrt().ceil() as usize);
            let own_nodes = |rows: &Matrix| Ok(Som::fit(rows.view(), &options(side, side))?.codebook);
            by_nodes(examples, count, distance, &mut random, own_nodes)?
        }
        Selection::CommonSom => {
            let som = Som::fit(examples.rows.view(), &options(COMMON_WIDTH, COMMON_HEIGHT))?;
            let won_nodes = |rows: &Matrix| {
                let winners: Vec<usize> = som.assign(rows.view()).iter().map(|winner| winner.index as usize).collect();
                Ok(math::select(som.codebook.view(), &winners))
            };
            by_nodes(examples, count, distance, &mut random, won_nodes)?
        }
    };
    chosen.sort_unstable();
    Ok(chosen)
}

/// For each class, the examples nearest to `count` centres of the nodes that stand for its rows.
fn by_nodes(
    examples: &Examples,
    count: usize,
    distance: Distance,
    random: &mut Random,
    nodes_for: impl Fn(&Matrix) -> Result<Matrix>,
) -> Result<Vec<usize>> {
    let mut chosen = Vec::new();
    for members in examples.by_class() {
        if members.len() <= count {
            chosen.extend(members);
            continue;
        }
        let rows = math::select(examples.rows.view(), &members);
        let centres = kmeans::cluster(nodes_for(&rows)?.view(), count, distance, RESTARTS, random).centres;
        let mut distances = math::owned(References::new(distance, centres.view()).distances(rows.view()).t());
        for centre in 0..centres.nrows() {
            let nearest = math::argmin(math::row(&distances, centre));
            distances.column_mut(nearest).fill(f32::INFINITY);
            chosen.push(members[nearest]);
        }
    }
    Ok(chosen)
}

/// A sample's nearest keyframe so far.
#[derive(Clone, Copy)]
struct Nearest {
    distance: f32,
    is_of_its_class: bool,
}

fn greedy(examples: &Examples, count: usize, distance: Distance, random: &mut Random) -> Vec<usize> {
    let pool = stratified(&examples.by_class(), GREEDY_POOL, random);
    let sample = examples.select(&pool);
    let labels = &sample.labels;
    // A row for each candidate: how far every sample is from it.
    let distances = math::owned(References::new(distance, sample.rows.view()).distances(sample.rows.view()).t());
    let medoid = |members: &Vec<usize>| {
        let spread = |&one: &usize| members.iter().map(|&other| distances[(one, other)]).sum();
        members.get(math::argmin(&members.iter().map(spread).collect::<Vec<f32>>())).copied()
    };
    // Each class starts with its most central sample, so that none is left without.
    let mut medoids: Vec<usize> = sample.by_class().iter().filter_map(medoid).collect();

    let mut nearest = vec![Nearest { distance: f32::INFINITY, is_of_its_class: false }; pool.len()];
    let mut is_free = vec![true; pool.len()];
    let mut chosen = Vec::new();
    for _ in 0..(count * medoids.len()).min(pool.len()) {
        // How many more samples the candidate would put right than wrong.
        let gain = |candidate: usize| -> i32 {
            let all = izip!(&nearest, math::row(&distances, candidate), labels);
            let captured = all.filter(|(old, distance, _)| **distance < old.distance);
            captured
                .map(|(old, _, &label)| i32::from(label == labels[candidate]) - i32::from(old.is_of_its_class))
                .sum()
        };
        // Of equal gains, the one furthest from any keyframe wins.
        let rank = |&candidate: &usize| (gain(candidate), nearest[candidate].distance.to_bits());
        let free = (0..pool.len()).filter(|&candidate| is_free[candidate]);
        let Some(best) = medoids.pop().or_else(|| free.max_by_key(rank)) else { break };
        for (old, &distance, &label) in izip!(&mut nearest, math::row(&distances, best), labels) {
            if distance < old.distance {
                *old = Nearest { distance, is_of_its_class: label == labels[best] };
            }
        }
        is_free[best] = false;
        chosen.push(pool[best]);
    }
    chosen
}
