//! Smaller models by keyframes and by bin selection, with what each costs in accuracy and gains in time.

use super::evaluating::cross_validate;
use super::review;
use crate::actions::settings::{change, try_change};
use crate::platform::blobs::Attachments;
use crate::platform::reactive::Scoped;
use crate::platform::tasks::Task;
use crate::platform::words::grouped;
use crate::project::{OpenProject, use_project};
use crate::stages::library::Library;
use crate::stages::training::TrainedModel;
use crate::widgets::{button, card, cells, choice, hint, link, nothing, number, paged, switch, table, when};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::Result;
use textonic::jobs::learning::Time;
use textonic::learn::confusion::percent;
use textonic::math::Random;
use textonic::train::keyframes::Selection;
use textonic::train::{Effort, TrainingOptions, TrainingSpec};

const TITLE: &str = "Change the model's size";
const SELECTIONS: [(Selection, &str); 3] = [
    (Selection::ClassSom, "A SOM for each class"),
    (Selection::CommonSom, "One common SOM"),
    (Selection::Greedy, "Greedy search"),
];
/// What is measured where the person has given no number.
const TRIAL_KEYFRAMES: usize = 6;
const TRIAL_BINS: usize = 8;
/// A model is timed on this many samples at once.
const TIMED_SAMPLES: usize = 256;
const PAGE: usize = 24;

/// The options that make a model smaller. The default keeps everything.
#[derive(Clone, Copy, Default, PartialEq)]
struct Reduction {
    keyframes: Option<usize>,
    selection: Selection,
    bins: Option<usize>,
}

impl Reduction {
    fn applied_to(self, options: TrainingOptions) -> TrainingOptions {
        TrainingOptions { keyframes: self.keyframes, selection: self.selection, bins: self.bins, ..options }
    }

    /// Those to measure, with their names.
    fn trials(options: TrainingOptions) -> Vec<(String, Self)> {
        let none = Self { selection: options.selection, ..Self::default() };
        let keyframes = options.keyframes.unwrap_or(TRIAL_KEYFRAMES);
        let bins = options.bins.unwrap_or(TRIAL_BINS);
        let mut trials = vec![("Everything".into(), none)];
        for (selection, name) in SELECTIONS {
            let name = format!("{keyframes} keyframes: {}{}", name[..1].to_ascii_lowercase(), &name[1..]);
            trials.push((name, Self { keyframes: Some(keyframes), selection, bins: None }));
        }
        trials.push((format!("{bins} bins"), Self { bins: Some(bins), ..none }));
        trials
    }
}

#[derive(Clone, PartialEq)]
struct Measured {
    name: String,
    reduction: Reduction,
    /// Its figure on held-out labels.
    figure: String,
    microseconds: f32,
    bytes: u64,
}

/// All that the figures depend on, which is all but the model's size.
#[derive(Clone, PartialEq)]
struct Basis {
    library: Option<Arc<Library>>,
    is_refined: bool,
    labels_key: Option<u64>,
    options: TrainingOptions,
    sensitivities: Vec<i8>,
}

impl Basis {
    fn of(project: OpenProject) -> Self {
        let options = Reduction::default().applied_to(project.document.settings.read().training);
        let sensitivities = project.document.classes.read().iter().map(|class| class.sensitivity).collect();
        Self {
            library: project.library.current(),
            is_refined: project.refinement.is_complete.get(),
            labels_key: project.labels.key(),
            options,
            sensitivities,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Measurements(Scoped<Vec<Measured>>);

impl Measurements {
    pub fn new(project: OpenProject) -> Self {
        Self(Scoped::new(move || Basis::of(project)))
    }

    fn measure_all(self, project: OpenProject) {
        project.tasks.start("Measuring smaller models", async move |task| {
            let library = project.library.require()?;
            let basis = Basis::of(project);
            let spec = TrainingSpec { painting: None, ..project.refinement.training_spec() };
            self.0.clear();
            for (name, reduction) in Reduction::trials(spec.options) {
                let measured = measure(project, task, &library, &spec, name, reduction).await?;
                if Basis::of(project) != basis {
                    break;
                }
                self.0.update(|all| all.push(measured));
            }
            Ok(())
        });
    }
}

async fn measure(
    project: OpenProject,
    task: Task,
    library: &Library,
    spec: &TrainingSpec,
    name: String,
    reduction: Reduction,
) -> Result<Measured> {
    let spec = TrainingSpec { options: reduction.applied_to(spec.options), ..spec.clone() };
    let training = TrainedModel::train(project.pool, project.document, library, spec.clone(), Effort::Full);
    let (model, evaluation) =
        futures::future::try_join(training, cross_validate(project, task, library, &spec)).await?;
    let figure = if evaluation.has_enough_direct() {
        percent(evaluation.direct.accuracy())
    } else {
        format!("{} agreement", percent(evaluation.by_cluster.accuracy()))
    };
    let mut attachments = Attachments::default();
    let job = Time {
        store: library.attach(&spec.config, &mut attachments),
        model: model.attach(&mut attachments),
        patch_refs: library.index.patch_refs(&Random::new(0).choose(&library.index.all(), TIMED_SAMPLES)),
    };
    let microseconds = project.pool.run(job, attachments).await?;
    Ok(Measured { name, reduction, figure, microseconds, bytes: model.file.size() })
}

fn measured_table(measured: Vec<Measured>) -> AnyView {
    if measured.is_empty() {
        return nothing();
    }
    let project = use_project();
    let row = |Measured { name, reduction, figure, microseconds, bytes }| {
        let adopt =
            move || change(project, TITLE, |settings| settings.training = reduction.applied_to(settings.training));
        let mut row = vec![link(name, adopt)];
        row.extend(cells([figure, format!("{microseconds:.1} µs"), format!("{} kB", grouped(bytes / 1000))]));
        row
    };
    table("Smaller models", cells(["Model", "Held out", "Per sample", "File"]), measured.into_iter().map(row).collect())
}

/// The samples that the model kept, class by class, with their classes' names.
fn keyframes(project: OpenProject) -> Vec<(u32, Option<String>)> {
    let model = project.training.model.get().filter(|model| project.training.is_current(model));
    let (Some(model), Some(library)) = (model, project.library.current()) else { return Vec::new() };
    let labels = project.labels.shown();
    let class = |sample: u32| labels.of(sample).map(|label| label.class);
    let mut samples: Vec<u32> =
        model.facts.keyframes.iter().map(|&patch_ref| library.index.sample(patch_ref)).collect();
    samples.sort_by_key(|&sample| class(sample));
    samples.into_iter().map(|sample| (sample, class(sample).map(|class| project.document.class_name(class)))).collect()
}

fn keyframe_tiles(keyframes: Vec<(u32, Option<String>)>) -> AnyView {
    if keyframes.is_empty() {
        return nothing();
    }
    paged(PAGE, keyframes.len(), move |count| {
        let tile = |(sample, class)| view! { <li>{review::picture(sample)}<small>{class}</small></li> };
        view! {
            <h3>"The keyframes"</h3>
            <ul class="review small" data-testid="keyframes">
                {keyframes.iter().take(count).cloned().map(tile).collect_view()}
            </ul>
        }
        .into_any()
    })
}

pub fn view(measurements: Measurements) -> AnyView {
    let project = use_project();
    let options = move || project.document.settings.read().training;
    let set_keyframes = move |count| try_change(project, TITLE, |settings| settings.training.keyframes = count);
    let set_bins = move |count| try_change(project, TITLE, |settings| settings.training.bins = count);
    let set_selection = move |selection| change(project, TITLE, |settings| settings.training.selection = selection);
    let selection = move || choice("Keyframes are chosen by", SELECTIONS, move || options().selection, set_selection);
    let body = view! {
        {hint("Keep only a few telling samples of each class, or only the features that matter.")}
        <div class="fields">
            {number("Keyframes for each class", "All samples", move || options().keyframes, set_keyframes)}
            {number("Bins, chosen by SFFS", "All bins", move || options().bins, set_bins)}
            {when(move || options().keyframes.is_some(), selection)}
        </div>
        <div class="actions">{button("Measure what each buys", move || measurements.measure_all(project))}</div>
        {switch(move || measurements.0.get(), measured_table)}
        {switch(move || keyframes(project), keyframe_tiles)}
    };
    card("A smaller, faster model", body.into_any())
}
