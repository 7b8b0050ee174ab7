//! Draws a bounded sample of the labelled pixels, from a bounded number of tiles.

use crate::features::filter_bank::Tile;
use crate::imaging::Rect;
use crate::labels::{ClassId, Layer, Layout, Origin};
use crate::math::{self, Random};
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};

/// A class is seen at least this fraction of an even share of the time, however few its pixels.
const RAREST_SHARE: f32 = 6.0;
/// Where most tiles must be left out, the others give up to this many times as many pixels.
const MAX_OVERSAMPLING: u64 = 16;

/// The labels of an image that its pixels may be learned from.
pub struct PixelLabels {
    pub image: usize,
    pub group: u32,
    /// At the stage's scale.
    pub layout: Layout,
    pub layer: Layer,
}

/// The pixels of one class that were labelled in one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stratum {
    /// An index into the model's classes.
    pub class: u16,
    pub is_direct: bool,
}

#[derive(Clone, Copy)]
pub struct Point {
    /// At the stage's scale.
    pub x: usize,
    pub y: usize,
    pub stratum: Stratum,
}

/// The drawn pixels of one tile.
pub struct Visit {
    /// An index into the labels.
    pub labels: usize,
    pub tile: Tile,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy)]
pub struct Budget {
    pub points: usize,
    /// In the tiles that are read.
    pub pixels: u64,
}

pub struct Sample {
    pub visits: Vec<Visit>,
    /// All the labelled pixels of each stratum.
    areas: BTreeMap<Stratum, u64>,
    pub classes: usize,
}

impl Sample {
    /// The tiles of the `preferred` image are the first to be read.
    pub fn draw(
        labels: &[PixelLabels],
        class_ids: &[ClassId],
        budget: Budget,
        preferred: Option<usize>,
        seed: u64,
    ) -> Self {
        let mut areas = BTreeMap::new();
        for (rect, stratum) in labels.iter().flat_map(|own| rects(own, class_ids)) {
            *areas.entry(stratum).or_default() += rect.pixels();
        }
        let mut sample = Self { visits: Vec::new(), areas, classes: class_ids.len() };
        let mut random = Random::new(seed);
        sample.visits = sample.visits(labels, class_ids, budget.points, &mut random);
        let pixels: u64 = sample.visits.iter().map(|visit| visit.tile.outer.pixels()).sum();
        if pixels > budget.pixels {
            let oversampling = (pixels / budget.pixels).min(MAX_OVERSAMPLING) as usize;
            let mut visits = sample.visits(labels, class_ids, oversampling * budget.points, &mut random);
            random.shuffle(&mut visits);
            visits.sort_by_key(|visit| Some(labels[visit.labels].image) != preferred);
            sample.visits = within(visits, budget.pixels);
        }
        sample
    }

    /// Each class's share of the labelled pixels.
    pub fn class_shares(&self) -> Vec<f32> {
        let mut shares = vec![0.0; self.classes];
        for (stratum, &area) in &self.areas {
            shares[usize::from(stratum.class)] += area as f32;
        }
        math::normalise(&mut shares);
        shares
    }

    /// How often a network is to see each class: by the root of its share, so that a rare one is learned too.
    pub fn seen_shares(&self) -> Vec<f32> {
        let mut shares = self.class_shares().into_iter().map(f32::sqrt).collect_vec();
        math::normalise(&mut shares);
        for share in &mut shares {
            *share = share.max(1.0 / (RAREST_SHARE * self.classes as f32));
        }
        math::normalise(&mut shares);
        shares
    }

    /// A class's strokes count as much as all of its labels by the cluster.
    fn seen_share(&self, stratum: Stratum) -> f32 {
        let strata = self.areas.keys().filter(|other| other.class == stratum.class).count();
        self.seen_shares()[usize::from(stratum.class)] / strata as f32
    }

    pub fn points(&self) -> impl Iterator<Item = (&Visit, &Point)> {
        self.visits.iter().flat_map(|visit| visit.points.iter().map(move |point| (visit, point)))
    }

    /// The visits of each image.
    pub fn by_image(&self) -> impl Iterator<Item = &[Visit]> {
        self.visits.chunk_by(|a, b| a.labels == b.labels)
    }

    /// For each point, its class.
    pub fn labels(&self) -> Vec<u16> {
        self.points().map(|(_, point)| point.stratum.class).collect()
    }

    /// For each point, how often a network is to see it.
    pub fn weights(&self) -> Vec<f32> {
        let drawn = self.points().map(|(_, point)| point.stratum).sorted().dedup_with_count();
        let each: BTreeMap<_, _> =
            drawn.map(|(count, stratum)| (stratum, self.seen_share(stratum) / count as f32)).collect();
        self.points().map(|(_, point)| each[&point.stratum]).collect()
    }

    /// About `count` points, in the order of their images and tiles.
    fn visits(&self, labels: &[PixelLabels], class_ids: &[ClassId], count: usize, random: &mut Random) -> Vec<Visit> {
        let stride = |(&stratum, &area): (&Stratum, &u64)| {
            let mean = (area as f32 / (count as f32 * self.seen_share(stratum))).max(1.0);
            (stratum, Stride { mean, ahead: (mean * random.unit()) as u64 })
        };
        let mut strides: BTreeMap<Stratum, Stride> = self.areas.iter().map(stride).collect();
        let mut visits = Vec::new();
        for (index, own) in labels.iter().enumerate() {
            let Layout { area, grid, .. } = own.layout;
            let scaled = |at: usize, len: usize, scaled: usize| {
                ((2 * at + 1) as u64 * scaled as u64 / (2 * len) as u64) as usize
            };
            let whole = Rect { x: 0, y: 0, width: grid.width, height: grid.height };
            let visit = |tile| Visit { labels: index, tile, points: Vec::new() };
            let mut tiles = Tile::covering(whole, (grid.width, grid.height)).into_iter().map(visit).collect_vec();
            for (rect, stratum) in rects(own, class_ids) {
                let stride = strides.get_mut(&stratum).expect("every stratum has an area");
                while stride.ahead < rect.pixels() {
                    let x =
                        scaled(rect.x - area.x + (stride.ahead % rect.width as u64) as usize, area.width, grid.width);
                    let y =
                        scaled(rect.y - area.y + (stride.ahead / rect.width as u64) as usize, area.height, grid.height);
                    let visit = tiles.iter_mut().find(|visit| visit.tile.core.contains(x, y));
                    visit.expect("tiles cover the image").points.push(Point { x, y, stratum });
                    stride.step(random);
                }
                stride.ahead -= rect.pixels();
            }
            visits.extend(tiles.into_iter().filter(|visit| !visit.points.is_empty()));
        }
        visits
    }
}

/// Walks over the pixels of a stratum in uneven steps, which costs nothing for those that are passed over.
struct Stride {
    mean: f32,
    /// The pixels until the next one that is drawn.
    ahead: u64,
}

impl Stride {
    fn step(&mut self, random: &mut Random) {
        self.ahead += 1 + (2.0 * (self.mean - 1.0) * random.unit() + random.unit()) as u64;
    }
}

fn rects<'a>(labels: &'a PixelLabels, class_ids: &'a [ClassId]) -> impl Iterator<Item = (Rect, Stratum)> {
    labels.layer.rects().filter_map(|(rect, label)| {
        let class = class_ids.binary_search(&label.class).ok()? as u16;
        Some((rect.intersection(labels.layout.area)?, Stratum { class, is_direct: label.origin == Origin::Direct }))
    })
}

/// The strata take turns to choose their next tile, until that many `pixels` are spent. Each gets at least one.
fn within(visits: Vec<Visit>, pixels: u64) -> Vec<Visit> {
    let mut queues: BTreeMap<Stratum, Vec<usize>> = BTreeMap::new();
    for (index, visit) in visits.iter().enumerate() {
        for stratum in visit.points.iter().map(|point| point.stratum).collect::<BTreeSet<_>>() {
            queues.entry(stratum).or_default().push(index);
        }
    }
    let mut chosen = BTreeSet::new();
    let mut spent = 0;
    for turn in 0..visits.len() {
        for &index in queues.values().filter_map(|queue| queue.get(turn)) {
            if (turn == 0 || spent < pixels) && chosen.insert(index) {
                spent += visits[index].tile.outer.pixels();
            }
        }
    }
    let kept = visits.into_iter().enumerate().filter(|(index, _)| chosen.contains(index)).map(|(_, visit)| visit);
    kept.sorted_by_key(|visit| (visit.labels, visit.tile.core.y, visit.tile.core.x)).collect()
}
