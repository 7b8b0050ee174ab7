//! Jobs that lay samples out and find similar ones. Samples come as sorted places, and results keep their order.

use super::{Host, Job, Shelf};
use crate::Result;
use crate::learn::comparison::{self, Comparison};
use crate::learn::similar;
use crate::maps::isomap::{self, Point};
use crate::maps::trials::{self, Trial};
use crate::maps::{Isomap, IsomapOptions};
use crate::math::{self, Match, Random};
use crate::model::{Atlas, Corpus, Lens, Place};
use crate::project::MapSettings;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Samples on a SOM. They are named by their index in the list that the map was made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SomLayout {
    pub atlas: Arc<Atlas>,
    pub winners: Vec<Match>,
    /// The samples of each node, the most typical first.
    pub members: Vec<Vec<u32>>,
    pub u_matrix: Vec<f32>,
}

impl SomLayout {
    pub fn new(atlas: Arc<Atlas>, winners: Vec<Match>) -> Self {
        let mut members = vec![Vec::new(); atlas.som.lattice.nodes()];
        (0..).zip(&winners).for_each(|(index, winner)| members[winner.index as usize].push(index));
        members.iter_mut().for_each(|members| {
            members.sort_by_cached_key(|&index: &u32| math::sort_key(winners[index as usize].distance))
        });
        Self { u_matrix: atlas.som.u_matrix(), atlas, winners, members }
    }
}

#[derive(Serialize, Deserialize)]
pub struct MakeSom {
    pub shelf: Shelf,
    pub places: Vec<Place>,
    pub settings: MapSettings,
    /// A map to place the samples on, instead of training one.
    pub atlas: Option<Arc<Atlas>>,
}

impl Job for MakeSom {
    type Output = SomLayout;

    fn run(self, host: &dyn Host) -> Result<SomLayout> {
        let shelf = self.shelf.open(host);
        let options = self.settings.som_options(&self.shelf.recipe, self.places.len());
        let atlas = self.atlas.map_or_else(|| Atlas::fit(shelf.corpus(), &self.places, &options).map(Arc::new), Ok)?;
        let winners = atlas.assign(shelf.corpus(), &self.places)?;
        Ok(SomLayout::new(atlas, winners))
    }
}

#[derive(Serialize, Deserialize)]
pub struct MakeIsomap {
    pub shelf: Shelf,
    pub places: Vec<Place>,
    pub settings: MapSettings,
    /// For each place, where an earlier map had it. Those stay, and the rest are placed among them. May be empty.
    pub earlier: Vec<Option<Point>>,
}

impl MakeIsomap {
    /// More samples than this are placed among a random choice of that many.
    pub const MOST_UNFOLDED: usize = 120_000;

    fn lens(&self, corpus: Corpus) -> Result<Lens> {
        Ok(corpus.sample_for_map(&self.places, 4000, 0)?.0)
    }
}

impl Job for MakeIsomap {
    type Output = Isomap;

    fn run(self, host: &dyn Host) -> Result<Isomap> {
        let shelf = self.shelf.open(host);
        let count = self.places.len();
        let corpus = shelf.corpus();
        let distance = self.shelf.recipe.distance(self.settings.distance);
        let lens = self.lens(corpus)?;
        let most = Self::MOST_UNFOLDED.min(25_000_000 / lens.output_dims(corpus.recipe.expanded_dims()).unwrap_or(1));
        let rows_of = |indices: &[usize]| {
            corpus.rows(&indices.iter().map(|&index| self.places[index]).collect::<Vec<_>>(), &lens)
        };
        let mut points = self.earlier.clone();
        points.resize(count, None);
        let known: Vec<usize> = (0..count).filter(|&index| points[index].is_some()).collect();
        let anchors =
            if known.is_empty() { Random::new(0).sample(count, most) } else { Random::new(0).choose(&known, most) };
        let rows = rows_of(&anchors)?;
        let mut map = Isomap::default();
        if known.is_empty() {
            map = Isomap::fit(rows.view(), &IsomapOptions { distance, ..self.settings.isomap })?;
            anchors.iter().zip(&map.points).for_each(|(&index, &point)| points[index] = Some(point));
        }
        let others: Vec<usize> = (0..count).filter(|&index| points[index].is_none()).collect();
        if !others.is_empty() {
            let placer =
                isomap::Placer::new(rows.view(), anchors.iter().filter_map(|&index| points[index]).collect(), distance);
            let places: Vec<Place> = others.iter().map(|&index| self.places[index]).collect();
            let placed =
                corpus.map("Placing samples on the map", &places, |rows| placer.place(lens.apply(&rows).view()))?;
            others.iter().zip(placed).for_each(|(&index, point)| points[index] = Some(point));
        }
        Ok(Isomap { points: points.into_iter().flatten().collect(), ..map })
    }
}

#[derive(Serialize, Deserialize)]
pub struct TryNeighbourhoods {
    pub shelf: Shelf,
    pub places: Vec<Place>,
    pub settings: MapSettings,
}

impl Job for TryNeighbourhoods {
    type Output = Vec<Trial>;

    fn run(self, host: &dyn Host) -> Result<Vec<Trial>> {
        let (_, rows) = self.shelf.open(host).corpus().sample_for_map(&self.places, 3000, 0)?;
        Ok(trials::try_neighbourhoods(
            rows.view(),
            self.shelf.recipe.distance(self.settings.distance),
            self.settings.isomap.neighbourhood,
        ))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Compare {
    pub shelf: Shelf,
    pub places: Vec<Place>,
    pub labels: Vec<Option<u16>>,
    pub settings: MapSettings,
}

impl Job for Compare {
    type Output = (SomLayout, Comparison);

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let (lens, rows) = self.shelf.open(host).corpus().sample_for_map(&self.places, usize::MAX, 0)?;
        // Unless a size is given: small, to fit beside the others, and as smooth as the measures of quality assume.
        let mut options = self.settings.som_options(&self.shelf.recipe, self.places.len().min(260));
        if self.settings.size.is_none() {
            options.radius = crate::maps::SomOptions::default().radius;
        }
        let comparison = comparison::compare(rows.view(), &self.labels, &options, &self.settings.isomap)?;
        Ok((
            SomLayout::new(Arc::new(Atlas { lens, som: comparison.som.clone() }), comparison.winners.clone()),
            comparison,
        ))
    }
}

/// The indices of the `count` places most like the seed.
#[derive(Serialize, Deserialize)]
pub struct FindSimilar {
    pub shelf: Shelf,
    pub places: Vec<Place>,
    pub seed: Place,
    pub count: usize,
}

impl Job for FindSimilar {
    type Output = Vec<usize>;

    fn run(self, host: &dyn Host) -> Result<Vec<usize>> {
        let distances = similar::distances(self.shelf.open(host).corpus(), &self.places, self.seed)?;
        Ok(math::order(&distances).into_iter().take(self.count).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Flood {
    pub shelf: Shelf,
    pub seed: Place,
    pub tolerance: f32,
}

impl Job for Flood {
    type Output = Vec<bool>;

    fn run(self, host: &dyn Host) -> Result<Vec<bool>> {
        similar::flood(self.shelf.open(host).corpus(), self.seed, self.tolerance)
    }
}
