//! Smaller models by keyframes and by bin selection, with what each costs in accuracy and gains in time.

use super::{evaluate, paged, review};
use crate::actions::{change_settings, set};
use crate::pipeline::{labels, library, models};
use crate::platform::blobs::Attachments;
use crate::platform::{activity, key_of, pool, shared};
use crate::shell::settings::training;
use crate::state::app;
use crate::widgets::{self, card, cells, choice, hint, number, switch};
use leptos::prelude::*;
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

/// A variant's name and options, its held-out figure, its microseconds a sample and its bytes.
type Measured = (String, TrainingOptions, String, f32, u64);

shared!(fn measured() -> RwSignal<Vec<Measured>>);

shared!(fn measured_on() -> StoredValue<u64>);

/// Drops the figures when anything changes but the model's size.
pub fn refresh() {
    let full = TrainingOptions { keyframes: None, bins: None, selection: Selection::default(), ..training() };
    let key = key_of(&(library::current().map(|library| library.key), labels::key(), full));
    if std::mem::replace(&mut *measured_on().write_value(), key) != key {
        measured().write().clear();
    }
}

fn measure() {
    activity::start("Measuring smaller models", async |task| {
        let library = library::ready()?;
        let training_spec = app().document.read_untracked().training_spec();
        let full = TrainingOptions { keyframes: None, bins: None, ..training_spec.options };
        let count = training_spec.options.keyframes.unwrap_or(6);
        let bins = training_spec.options.bins.unwrap_or(8);
        let by_keyframes = SELECTIONS.map(|(selection, name)| {
            (
                format!("{count} keyframes: {}{}", name[..1].to_ascii_lowercase(), &name[1..]),
                TrainingOptions { keyframes: Some(count), selection, ..full },
            )
        });
        let patch_refs = library.sample_index.patch_refs(&Random::new(0).choose(&library.sample_index.all(), 256));
        let key = measured_on().get_value();
        measured().write().clear();
        for (name, options) in [("Everything".into(), full)]
            .into_iter()
            .chain(by_keyframes)
            .chain([(format!("{bins} bins"), TrainingOptions { bins: Some(bins), ..full })])
        {
            let training_spec = TrainingSpec { options, painting: None, ..training_spec.clone() };
            let mut attachments = Attachments::default();
            let (model, evaluation) = futures::future::try_join(
                models::train(&library, training_spec.clone(), Effort::Full, None),
                evaluate(task, &library, training_spec, None),
            )
            .await?;
            let job = Time {
                store: library.store(&mut attachments),
                model: model.attach(&mut attachments),
                patch_refs: patch_refs.clone(),
            };
            let figure = match evaluation.has_enough_direct() {
                true => percent(evaluation.direct.accuracy()),
                false => format!("{} agreement", percent(evaluation.by_cluster.accuracy())),
            };
            let (time, _) = pool::run(job, attachments, None).await?;
            if key != measured_on().get_value() {
                break;
            }
            measured().write().push((name, options, figure, time, model.file.size()));
        }
        Ok(())
    });
}

fn table(measured: Vec<Measured>) -> AnyView {
    let row = |(name, options, figure, time, bytes): Measured| {
        let adopt = move || {
            set(TITLE, |settings| {
                settings.training = TrainingOptions {
                    keyframes: options.keyframes,
                    selection: options.selection,
                    bins: options.bins,
                    ..settings.training
                }
            })
        };
        let name = widgets::link(name, adopt);
        [name]
            .into_iter()
            .chain(cells([figure, format!("{time:.1} µs"), format!("{} kB", widgets::grouped(bytes / 1000))]))
            .collect()
    };
    if measured.is_empty() {
        ().into_any()
    } else {
        widgets::table(
            "Smaller models",
            cells(["Model", "Held out", "Per sample", "File"]),
            measured.into_iter().map(row).collect(),
        )
    }
}

pub fn view() -> AnyView {
    let keyframes = || {
        let (model, library) = app()
            .model
            .get()
            .zip(app().library.get())
            .filter(|(model, library)| model.inputs.is_some() && model.inputs == models::inputs(library))?;
        let mut samples: Vec<u32> =
            model.facts.keyframes.iter().map(|&patch_ref| library.sample_index.sample(patch_ref)).collect();
        samples.sort_by_cached_key(|&sample| {
            app().labels.read_untracked()[sample as usize].map_or(0, |label| u64::from(label.class))
        });
        Some(samples).filter(|samples| !samples.is_empty())
    };
    let chosen = |samples: Option<Vec<u32>>| {
        let Some(samples) = samples else { return ().into_any() };
        let item = |&sample: &u32| {
            view! {
                <li>
                    {review::picture(sample)}
                    <small>
                        {app().labels.read_untracked()[sample as usize].map(|label| app().class_name(label.class))}
                    </small>
                </li>
            }
        };
        paged(24, samples.len(), move |count| {
            view! {
                <h3>"The keyframes"</h3>
                <ul class="review small" data-testid="keyframes">
                    {samples.iter().take(count).map(item).collect_view()}
                </ul>
            }
            .into_any()
        })
    };
    card(
        "A smaller, faster model",
        view! {
            {hint("Keep only a few telling samples of each class, or only the features that matter.")}
            <div class="fields">
                {number(
                    "Keyframes for each class",
                    "All samples",
                    || training().keyframes,
                    |count| change_settings(TITLE, |settings| settings.training.keyframes = count),
                )}
                {number(
                    "Bins, chosen by SFFS",
                    "All bins",
                    || training().bins,
                    |count| change_settings(TITLE, |settings| settings.training.bins = count),
                )}
                {widgets::when(
                    || training().keyframes.is_some(),
                    || choice(
                        "Keyframes are chosen by",
                        SELECTIONS.into(),
                        || training().selection,
                        |selection| set(TITLE, |settings| settings.training.selection = selection),
                    ),
                )}
            </div>
            <div class="actions">{widgets::button("Measure what each buys", measure)}</div>
            {switch(|| measured().get(), table)}
            {switch(keyframes, chosen)}
        }
        .into_any(),
    )
}
