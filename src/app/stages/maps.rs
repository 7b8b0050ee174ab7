//! The maps: which samples are in view, from everything down through each drill-down, and their SOM and Isomap.

use super::document::DocumentState;
use super::isomap::{IsomapInputs, IsomapMaker};
use super::labels::{LabelsStage, is_ignored};
use super::left_out::{Occasion, left_out};
use super::library::{Library, LibraryStage};
use super::map_choice::MapChoice;
use super::refinement::Refinement;
use super::sample_set::{IsomapEmbedding, SampleSet, SomMap};
use super::services::Services;
use super::som::{SomInputs, SomMaker};
use crate::platform::reactive::{Scoped, effect};
use crate::platform::stage::{Run, Stage};
use crate::platform::tasks::SILENT;
use crate::store::database::Entry;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::features::FeatureConfig;
use textonic::labels::Origin;
use textonic::train::MapSettings;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum MapKind {
    #[default]
    Som,
    Isomap,
}

/// The labels are no input, so that the map stays put: what is ignored leaves it only when it is rebuilt.
#[derive(Clone, PartialEq)]
struct EverythingInputs {
    library: Arc<Library>,
    config: FeatureConfig,
    /// Some images lack those features. They join the map together, once they all have them.
    is_partial: bool,
    rebuilds: u32,
    /// How often samples that had left have come back, as they are no longer ignored.
    returns: u32,
}

#[derive(Clone, Copy)]
pub struct Maps {
    /// The samples in view: the deepest drill-down, or else everything.
    pub top: Memo<Option<Arc<SampleSet>>>,
    /// Their maps, which may be outdated or drafts.
    pub som: Memo<Option<Arc<SomMap>>>,
    pub isomap: Memo<Option<Arc<IsomapEmbedding>>>,
    everything: Stage<EverythingInputs, SampleSet>,
    drill_downs: Scoped<Vec<Arc<SampleSet>>>,
    rebuilds: RwSignal<u32>,
    choice: MapChoice,
    som_maker: SomMaker,
    isomap_stage: Stage<IsomapInputs, IsomapEmbedding>,
}

impl Maps {
    /// `shown` is the kind of map on the screen, if any. The SOM is made for either, as it also orders the selection.
    pub fn new(
        services: Services,
        document: DocumentState,
        library: LibraryStage,
        labels: LabelsStage,
        refinement: Refinement,
        stored_choice: Option<Entry>,
        shown: Signal<Option<MapKind>>,
    ) -> Self {
        let rebuilds = RwSignal::new(0);
        let choice = MapChoice::new(services.cache, document, library, refinement, stored_choice);
        let everything = everything_stage(services, library, labels, refinement, choice, rebuilds);
        let drill_downs = Scoped::<Vec<Arc<SampleSet>>>::new(move || (library.shown(), rebuilds.get()));
        // Drill-downs in the network's features close with a switch to Fast.
        effect(move || {
            let wanted = refinement.wanted.get();
            let is_unwanted = |set: &Arc<SampleSet>| set.config.uses_network() && wanted.as_ref() != Some(&set.config);
            if let Some(depth) = drill_downs.with(|all| all.iter().position(is_unwanted)) {
                drill_downs.update(|all| all.truncate(depth));
            }
        });
        let top = Memo::new(move |_| drill_downs.with(|all| all.last().cloned()).or_else(|| everything.current()));
        let set_to_map = move || top.get().filter(|set| !set.samples.is_empty() && shown.get().is_some());
        let rebuilds_if_everything = move || drill_downs.with(Vec::is_empty).then(|| rebuilds.get());

        let som_inputs = move || {
            let set = set_to_map()?;
            let rebuilds = rebuilds_if_everything();
            let content = document.content.read();
            let painting =
                content.painted.as_ref().filter(|map| rebuilds.is_some() && map.config.gives_the_same_as(&set.config));
            let settings = MapSettings { isomap: Default::default(), ..content.settings.map };
            Some(SomInputs { set, settings, rebuilds, painted: painting.map(|map| map.fitted_som.clone()) })
        };
        let som_maker = SomMaker::default();
        let make_som = async move |run: &Run<SomInputs, SomMap>| som_maker.make(services, run.task, &run.inputs).await;
        let som_stage = Stage::new(services.tasks, "Sorting by texture", som_inputs, make_som);

        let isomap_inputs = move || {
            let set = set_to_map().filter(|_| shown.get() == Some(MapKind::Isomap))?;
            let MapSettings { distance, isomap, .. } = document.settings.read().map;
            let settings = MapSettings { distance, isomap, ..MapSettings::default() };
            Some(IsomapInputs { set, settings, rebuilds: rebuilds_if_everything() })
        };
        let isomap_maker = IsomapMaker::default();
        let make_isomap = async move |run: &Run<IsomapInputs, IsomapEmbedding>| isomap_maker.make(services, run).await;
        let isomap_stage = Stage::new(services.tasks, "Unfolding the Isomap", isomap_inputs, make_isomap);

        effect(move || {
            if let Some(set) = everything.current().filter(|_| shown.get().is_some()) {
                choice.note_seen(&set.config);
            }
        });

        let is_top = move |set: &Arc<SampleSet>| top.read().as_ref() == Some(set);
        Self {
            top,
            som: som_stage.latest_while(move |inputs, _| is_top(&inputs.set)),
            isomap: isomap_stage.latest_while(move |inputs, _| is_top(&inputs.set)),
            everything,
            drill_downs,
            rebuilds,
            choice,
            som_maker,
            isomap_stage,
        }
    }

    /// Everything, and then each drill-down.
    pub fn trail(self) -> Vec<Arc<SampleSet>> {
        self.everything.current().into_iter().chain(self.drill_downs.get()).collect()
    }

    /// How many drill-downs are open.
    pub fn depth(self) -> usize {
        self.drill_downs.with(Vec::len)
    }

    pub fn open(self, set: Arc<SampleSet>) {
        self.drill_downs.update(|all| all.push(set));
    }

    /// Closes drill-downs until `depth` are left.
    pub fn close_to(self, depth: usize) {
        self.drill_downs.update(|all| all.truncate(depth));
    }

    /// Trains the maps of everything anew, without what is ignored.
    pub fn rebuild(self) {
        *self.rebuilds.write() += 1;
    }

    /// Whether the map of everything is in the Fast features, and could be in the network's.
    pub fn has_better_map(self) -> bool {
        self.choice.has_offer()
    }

    pub fn take_better_map(self) {
        self.choice.take_offer();
    }

    /// Whether it lacks images that the network has not seen yet.
    pub fn is_partial(self) -> bool {
        self.everything.inputs().is_some_and(|inputs| inputs.is_partial)
    }

    /// Whether the SOM in view is that of everything, and was trained on other images than it now shows.
    pub fn is_outgrown(self) -> bool {
        let (Some(set), Some(trained_on)) = (self.top.get(), self.som_maker.trained_on()) else { return false };
        self.depth() == 0 && self.som.read().is_some() && trained_on != set.library.key
    }

    /// Waits for the samples in view.
    pub async fn finished_top(self) -> Option<Arc<SampleSet>> {
        self.everything.result().await;
        self.top.get()
    }

    /// Waits for their full Isomap, if one is being made.
    pub async fn finished_isomap(self) -> Option<Arc<IsomapEmbedding>> {
        self.everything.result().await;
        self.isomap_stage.result().await;
        let top = self.top.get()?;
        self.isomap.get().filter(|embedding| embedding.samples.len() == top.samples.len())
    }
}

fn everything_stage(
    services: Services,
    library: LibraryStage,
    labels: LabelsStage,
    refinement: Refinement,
    choice: MapChoice,
    rebuilds: RwSignal<u32>,
) -> Stage<EverythingInputs, SampleSet> {
    let returns = RwSignal::new(0);
    let done = StoredValue::new((0, 0));
    let absent = StoredValue::new(Vec::new());
    let inputs = move || {
        let library = library.shown()?;
        let config = choice.accurate.get().unwrap_or_else(|| library.config.clone());
        let is_partial = config.uses_network() && !refinement.is_complete.get();
        Some(EverythingInputs { library, config, is_partial, rebuilds: rebuilds.get(), returns: returns.get() })
    };
    let work = async move |run: &Run<EverythingInputs, SampleSet>| {
        let EverythingInputs { ref library, ref config, is_partial, rebuilds, returns } = run.inputs;
        let occasion = match done.get_value() {
            (earlier, _) if earlier != rebuilds => Occasion::Rebuild,
            (_, earlier) if earlier != returns => Occasion::Return,
            _ => Occasion::NewLibrary,
        };
        let labels = labels.finished().await?;
        let left_out = left_out(services.cache, library, &labels, occasion).await;
        let mut samples = library.index.all();
        let mut empty = library.empty_samples().peekable();
        samples.retain(|sample| empty.next_if_eq(sample).is_none() && left_out.binary_search(sample).is_err());
        if is_partial {
            let is_ready = Vec::from_iter(library.images.iter().map(|&id| library.image_has_features(config, id)));
            samples.retain(|&sample| is_ready[library.position_of_sample(sample)]);
        }
        done.set_value((rebuilds, returns));
        absent.set_value(left_out);
        Ok(Arc::new(SampleSet::new("All", library.clone(), config.clone(), samples, Origin::Cluster)))
    };
    let stage = Stage::new(services.tasks, SILENT, inputs, work);
    effect(move || {
        if stage.current().is_some() && !labels.is_behind() {
            let labels = labels.shown();
            if absent.read_value().iter().any(|&sample| !is_ignored(labels.of(sample))) {
                *returns.write() += 1;
            }
        }
    });
    stage
}
