//! The maps of the level in view. The map of everything stays put: new images are placed on it until it is rebuilt.

use super::labels;
use super::library::Library;
use crate::platform::activity::{self, Task};
use crate::platform::blobs::Attachments;
use crate::platform::{fresh_key, key_of, pool, shared};
use crate::state::{self, MapKind, Selection, Tab, app};
use crate::store::cache;
use leptos::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;
use textonic::Result;
use textonic::jobs::mapping::{MakeIsomap, MakeSom, SomLayout};
use textonic::labels::Origin;
use textonic::maps::{Isomap, isomap::Point};
use textonic::math::Random;
use textonic::model::FittedSom;
use textonic::project::{ImageId, Record};

/// More samples than this first get a rough Isomap of this many.
const ROUGH_SAMPLES: usize = 3000;

/// A set of samples with its maps. The maps name samples by their index in `samples`.
#[derive(Clone)]
pub struct Level {
    pub id: u64,
    pub title: String,
    pub samples: Arc<Vec<u32>>,
    /// The origin of labels given on it.
    pub origin: Origin,
    /// Each map with the key of its inputs.
    pub som: Option<(u64, Arc<SomLayout>)>,
    pub isomap: Option<(u64, Arc<Unfolded>)>,
    /// Its SOM came with it, and is not made again.
    pub is_fixed: bool,
}

pub struct Unfolded {
    /// The sample of each point.
    pub samples: Arc<Vec<u32>>,
    pub map: Isomap,
}

impl Level {
    pub fn new(title: impl Into<String>, samples: Vec<u32>, origin: Origin) -> Self {
        Self {
            id: fresh_key(),
            title: title.into(),
            samples: Arc::new(samples),
            origin,
            som: None,
            isomap: None,
            is_fixed: false,
        }
    }
}

/// The maps of everything as they were first made, for as long as their settings hold.
#[derive(Clone, Copy, Default)]
pub struct Kept {
    fitted_som: StoredValue<Option<(u64, Arc<FittedSom>, u64)>>,
    points: StoredValue<Option<(u64, KeptPoints)>>,
    is_rebuilding: StoredValue<[bool; 2]>,
    /// Whether the SOM was trained on other images than it now shows.
    pub is_outgrown: RwSignal<bool>,
}

type KeptPoints = (Isomap, HashMap<ImageId, Vec<Option<Point>>>);

shared!(pub fn kept() -> Kept);

pub fn top() -> Option<Level> {
    app().levels.read().last().cloned()
}

pub fn open(level: Level) {
    app().levels.write().push(level);
    app().selection.set(Selection::default());
    app().tab.set(Tab::Label);
    super::refresh();
}

/// Goes back until `depth` levels are left.
pub fn close_to(depth: usize) {
    app().levels.write().truncate(depth.max(1));
    app().selection.set(Selection::default());
    super::refresh();
}

/// Trains the maps of everything anew, without what is ignored.
pub fn rebuild() {
    kept().is_rebuilding.set_value([true; 2]);
    app().levels.write().clear();
    state::commit("Rebuild the painted map", |_| [Record::Painted(None)]);
    super::refresh();
}

fn update(level: u64, change: impl FnOnce(&mut Level)) {
    if let Some(value) = app().levels.write().iter_mut().find(|one| one.id == level) {
        change(value);
    }
}

pub fn refresh() {
    let library = app().library.get();
    if library.is_some() && app().levels.read().is_empty() {
        app().levels.write().push(Level::new(
            "All",
            labels::samples_where(|label| !labels::is_ignored(label)),
            Origin::Cluster,
        ));
    }
    let shown = library.zip(top()).filter(|(_, level)| app().tab.get() == Tab::Label && !level.samples.is_empty());
    let Some((library, level)) = shown else {
        return ["som", "isomap"].into_iter().for_each(activity::rest);
    };
    let settings = app().settings.read().map;
    let is_root = app().levels.read().len() == 1;
    let project = crate::store::projects::session().project.read().id.clone();
    let painted = app()
        .document
        .read()
        .painted
        .as_ref()
        .filter(|map| is_root && map.is_in(&library.config))
        .map(|map| map.fitted_som.clone());
    let som_inputs = key_of(&(&project, &library.config, settings.size, settings.distance, settings.som));
    let is_stale = match &painted {
        Some(fitted_som) => level.som.as_ref().is_none_or(|(_, som)| som.fitted_som != *fitted_som),
        None => !level.is_fixed && level.som.as_ref().map(|(key, _)| *key) != Some(som_inputs),
    };
    let own_library = library.clone();
    let own_level = level.clone();
    activity::keep(
        "som",
        is_stale.then(|| key_of(&(level.id, som_inputs, painted.is_some()))),
        "Sorting by texture",
        async move |task| {
            // A painted map does not follow the settings, so it never counts as made from them.
            let key = if painted.is_some() { 0 } else { som_inputs };
            let layout = make_som(task, &own_library, &own_level, is_root.then_some(som_inputs), painted).await?;
            update(own_level.id, |level| level.som = Some((key, Arc::new(layout))));
            Ok(())
        },
    );
    let inputs = key_of(&(&project, &library.config, settings.distance, settings.isomap));
    let is_stale =
        app().map_kind.get() == MapKind::Isomap && level.isomap.as_ref().map(|(key, _)| *key) != Some(inputs);
    activity::keep(
        "isomap",
        is_stale.then(|| key_of(&(level.id, inputs))),
        "Unfolding the Isomap",
        async move |task| {
            let map = make_isomap(task, &library, &level, is_root.then_some(inputs)).await?;
            update(level.id, |level| {
                level.isomap = Some((inputs, Arc::new(Unfolded { samples: level.samples.clone(), map })))
            });
            Ok(())
        },
    );
}

/// `root` is the key under which the map of everything is kept.
async fn make_som(
    task: Task,
    library: &Library,
    level: &Level,
    root: Option<u64>,
    painted: Option<Arc<FittedSom>>,
) -> Result<SomLayout> {
    let root = root.filter(|_| !library.is_rough);
    let mut earlier = None;
    if let Some(inputs) = root.filter(|_| !kept().is_rebuilding.get_value()[0]) {
        earlier = kept()
            .fitted_som
            .get_value()
            .filter(|(key, ..)| *key == inputs)
            .map(|(_, fitted_som, trained_on)| (fitted_som, trained_on));
        if earlier.is_none() {
            earlier = cache::recall("atlas", inputs).await.map(|(earlier, _)| earlier);
        }
    }
    let trained_on = earlier.as_ref().map_or(library.key, |(_, trained_on)| *trained_on);
    let is_painted = painted.is_some();
    let fitted_som = painted.or(earlier.map(|(fitted_som, _)| fitted_som));
    let key = |fitted_som: &FittedSom| key_of(&(library.key, &level.samples, fitted_som));
    let stored = if let Some(fitted_som) = &fitted_som { cache::recall("som", key(fitted_som)).await } else { None };
    let is_new = stored.is_none();
    let mut attachments = Attachments::default();
    let layout = match stored {
        Some((layout, _)) => layout,
        None => {
            let store = library.store(&mut attachments);
            let patch_refs = library.sample_index.patch_refs(&level.samples);
            let job = MakeSom { store, patch_refs, settings: app().settings.read_untracked().map, fitted_som };
            pool::run(job, attachments, Some(task)).await?.0
        }
    };
    if is_new && root.is_some() {
        cache::remember("som", key(&layout.fitted_som), &layout, None);
    }
    if let Some(inputs) = root.filter(|_| !is_painted) {
        kept().is_rebuilding.write_value()[0] = false;
        kept().is_outgrown.set(trained_on != library.key);
        kept().fitted_som.set_value(Some((inputs, layout.fitted_som.clone(), trained_on)));
        if is_new {
            cache::remember("atlas", inputs, &(&layout.fitted_som, trained_on), None);
        }
    }
    Ok(layout)
}

async fn make_isomap(task: Task, library: &Library, level: &Level, root: Option<u64>) -> Result<Isomap> {
    let root = root.filter(|_| !library.is_rough);
    let mut earlier = None;
    if let Some(inputs) = root.filter(|_| !kept().is_rebuilding.get_value()[1]) {
        earlier = kept().points.get_value().filter(|(key, _)| *key == inputs).map(|(_, points)| points);
        if earlier.is_none() {
            earlier = cache::recall::<KeptPoints>("isomap", inputs).await.map(|(points, _)| points);
        }
    }
    let patch_refs = library.sample_index.patch_refs(&level.samples);
    let (facts, mut by_image) = earlier.unwrap_or_default();
    let known: Vec<_> = patch_refs
        .iter()
        .map(|patch_ref| *by_image.get(&library.ids[patch_ref.image as usize])?.get(patch_ref.patch as usize)?)
        .collect();
    let run = async |patch_refs, earlier, task| {
        let mut attachments = Attachments::default();
        let job = MakeIsomap {
            store: library.store(&mut attachments),
            patch_refs,
            settings: app().settings.read_untracked().map,
            earlier,
        };
        Ok(pool::run(job, attachments, task).await?.0)
    };
    let is_new = known.iter().all(Option::is_none);
    let rough = async {
        if is_new && patch_refs.len() > 4 * ROUGH_SAMPLES {
            let samples = Random::new(0).choose(&level.samples, ROUGH_SAMPLES);
            let map: Result<Isomap> = run(library.sample_index.patch_refs(&samples), Vec::new(), None).await;
            update(level.id, |level| {
                level.isomap = map.ok().map(|map| (0, Arc::new(Unfolded { samples: Arc::new(samples), map })))
            });
        }
    };
    let map = match known.iter().copied().collect::<Option<Vec<Point>>>() {
        Some(points) => Isomap { points, ..facts },
        None => {
            let made = futures::future::join(rough, run(patch_refs.clone(), known, Some(task))).await.1?;
            if is_new { made } else { Isomap { points: made.points, ..facts } }
        }
    };
    if let Some(inputs) = root {
        by_image.clear();
        for (patch_ref, &point) in patch_refs.iter().zip(&map.points) {
            let image = patch_ref.image as usize;
            by_image
                .entry(library.ids[image])
                .or_insert_with(|| vec![None; library.sample_index.samples(image).len()])[patch_ref.patch as usize] =
                Some(point);
        }
        let points = (Isomap { points: Vec::new(), ..map.clone() }, by_image);
        cache::remember("isomap", inputs, &points, None);
        kept().is_rebuilding.write_value()[1] = false;
        kept().points.set_value(Some((inputs, points)));
    }
    Ok(map)
}
