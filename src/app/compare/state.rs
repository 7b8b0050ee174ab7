//! The presets in the columns, and the stage that compares them.

use super::comparing::{Compared, compare};
use crate::platform::stage::{Run, Stage};
use crate::project::{OpenProject, Tab};
use crate::stages::library::Library;
use crate::stages::maps::MapKind;
use itertools::Itertools;
use leptos::prelude::*;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use textonic::features::FeatureSpec;
use textonic::train::MapSettings;

const FIRST_COLUMNS: usize = 3;
/// The project's own features are first set against the same without the network, and then against these.
const FIRST_RIVALS: [&str; 3] = ["riu2:8,1+16,2+24,3", "riu2:8,1+16,3+24,5 centiles", "auto"];

/// What all the columns share. Results are kept for as long as it holds.
#[derive(Clone, PartialEq)]
struct Basis {
    library: Arc<Library>,
    labels_key: u64,
    settings: MapSettings,
}

#[derive(Clone, PartialEq)]
struct CompareInputs {
    basis: Basis,
    specs: Vec<FeatureSpec>,
}

#[derive(Clone)]
struct Results {
    basis: Basis,
    /// By the spec's notation.
    by_spec: HashMap<String, Arc<Compared>>,
}

#[derive(Clone, Copy)]
pub struct CompareTab {
    /// The features of each column.
    pub(super) specs: Memo<Vec<FeatureSpec>>,
    pub(super) kind: RwSignal<MapKind>,
    chosen_specs: RwSignal<Option<Vec<FeatureSpec>>>,
    results: Memo<Option<Arc<Results>>>,
}

impl CompareTab {
    pub fn new(project: OpenProject) -> Self {
        let library = move || project.library.current().filter(|_| project.view.is_on(Tab::Compare));
        let chosen_specs = RwSignal::new(None);
        let specs = Memo::new(move |earlier: Option<&Vec<FeatureSpec>>| {
            // The first choice is made once, so that the columns stay put when one of them is adopted.
            let kept = chosen_specs.get().or_else(|| earlier.filter(|specs| !specs.is_empty()).cloned());
            kept.or_else(|| library().map(|_| first_specs(&project.document.config.read().features)))
                .unwrap_or_default()
        });
        let basis = move || {
            let settings = project.document.settings.read().map;
            Some(Basis { library: project.library.shown()?, labels_key: project.labels.key()?, settings })
        };
        let inputs = move || library().and_then(|_| Some(CompareInputs { basis: basis()?, specs: specs.get() }));
        let work = async move |run: &Run<CompareInputs, Results>| {
            let CompareInputs { basis, specs } = &run.inputs;
            let mut results = match run.latest().filter(|earlier| earlier.basis == *basis) {
                Some(earlier) => Arc::unwrap_or_clone(earlier),
                None => Results { basis: basis.clone(), by_spec: HashMap::new() },
            };
            // The network takes longest, so the other columns do not wait for it.
            for spec in specs.iter().sorted_by_key(|spec| spec.uses_network()) {
                if let Entry::Vacant(entry) = results.by_spec.entry(spec.to_string()) {
                    let compared = compare(project, run.task, spec.clone(), basis.settings).await?;
                    entry.insert(Arc::new(compared));
                    run.draft(Arc::new(results.clone()));
                }
            }
            Ok(Arc::new(results))
        };
        let stage = Stage::new(project.tasks, "Comparing features", inputs, work);
        let results = stage.latest_while(move |made, _| basis().as_ref() == Some(&made.basis));
        Self { specs, kind: RwSignal::default(), chosen_specs, results }
    }

    pub(super) fn change_specs(self, change: impl FnOnce(&mut Vec<FeatureSpec>)) {
        let mut specs = self.specs.get();
        change(&mut specs);
        self.chosen_specs.set(Some(specs));
    }

    pub(super) fn result(self, spec: &FeatureSpec) -> Option<Arc<Compared>> {
        self.results.get()?.by_spec.get(&spec.to_string()).cloned()
    }

    /// Of the columns that are ready.
    pub(super) fn results(self) -> Vec<Arc<Compared>> {
        self.specs.get().iter().filter_map(|spec| self.result(spec)).collect()
    }
}

fn first_specs(own: &FeatureSpec) -> Vec<FeatureSpec> {
    let rivals = FIRST_RIVALS.iter().filter_map(|notation| notation.parse().ok());
    let specs = [own.clone(), own.with_network(false)].into_iter().chain(rivals);
    specs.unique_by(ToString::to_string).take(FIRST_COLUMNS).collect()
}
