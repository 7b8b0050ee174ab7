//! The quick way to a true accuracy: a person names a few random samples without seeing the model's answer.

use crate::actions::painting::label_records;
use crate::draw::tiles::Crop;
use crate::parts::thumbnails;
use crate::platform::hashing::fresh_key;
use crate::platform::reactive::Scoped;
use crate::platform::words::counted;
use crate::platform::{browser, keyboard};
use crate::project::{OpenProject, use_project};
use crate::stages::library::Library;
use crate::widgets::{DialogStyle, button, card, class_key, figure, hint, modal, nothing, primary, switch, when};
use itertools::Itertools;
use leptos::ev::MouseEvent;
use leptos::prelude::*;
use std::collections::HashSet;
use textonic::labels::{Class, ClassId, Label, Origin};
use textonic::learn::confusion::{interval, percent};
use textonic::math::Random;
use textonic::project::{CheckedSample, Paint, Record};

/// A few minutes' work, for a margin of about ten points.
const SAMPLES: usize = 50;
/// A person is shown this many times as much around a patch as the features see.
const SURROUNDINGS: f32 = 4.0;
/// The second click of a double click comes within this time.
const DOUBLE_CLICK_MILLISECONDS: f64 = 500.0;

#[derive(Clone, Default)]
struct Questions {
    samples: Vec<u32>,
    /// The index of the open one.
    current: usize,
}

#[derive(Clone, Copy)]
pub struct SpotCheckDialog {
    questions: Scoped<Questions>,
    clicked_at: StoredValue<f64>,
}

fn is_direct(label: Option<Label>) -> bool {
    label.is_some_and(|label| label.origin == Origin::Direct)
}

/// The sample that now lies where an answer was given.
fn sample_of(library: &Library, answer: &CheckedSample) -> Option<u32> {
    library.sample_at(answer.image, answer.at)
}

impl SpotCheckDialog {
    pub fn new(project: OpenProject) -> Self {
        Self { questions: Scoped::new(move || project.library.shown()), clicked_at: StoredValue::new(f64::MIN) }
    }

    fn sample(self) -> Option<u32> {
        self.questions.with(|all| all.samples.get(all.current).copied())
    }

    fn begin(self, project: OpenProject) {
        project.tasks.start("Drawing samples", async move |_| {
            let (library, labels) = project.labelled_library().await?;
            let earlier = project.document.content.read().open_spot_check().answers;
            let answered: HashSet<u32> = earlier.iter().filter_map(|answer| sample_of(&library, answer)).collect();
            let mut unchecked = labels.samples_where(|label| !is_direct(label));
            unchecked.retain(|sample| !answered.contains(sample));
            let mut random = Random::new(fresh_key());
            let mut samples = random.choose(&unchecked, SAMPLES);
            random.shuffle(&mut samples);
            if samples.is_empty() {
                project.notices.tell("Every sample has a direct label or an answer already.");
            }
            self.questions.set(Questions { samples, current: 0 });
            Ok(())
        });
    }

    /// Without a class, the person could not tell, and the sample does not count.
    fn answer(self, project: OpenProject, class: Option<ClassId>) {
        self.record(project, class);
        self.questions.update(|all| all.current += 1);
    }

    fn back(self, project: OpenProject) {
        self.questions.update(|all| all.current = all.current.saturating_sub(1));
        self.record(project, None);
    }

    /// Sets or takes back the answer for the open sample.
    fn record(self, project: OpenProject, class: Option<ClassId>) {
        let (Some(sample), Some(library)) = (self.sample(), project.library.shown()) else { return };
        let (layout, patch) = library.patch_of(sample);
        project.document.commit("Check a sample", |document| {
            let mut check = document.open_spot_check();
            let earlier = check.answers.pop_if(|last| sample_of(&library, last) == Some(sample));
            let answer = |class| CheckedSample { image: library.image_of(sample), at: layout.centre(patch), class };
            check.answers.extend(class.map(answer));
            let is_changed = earlier.is_some() || class.is_some();
            is_changed.then(|| Record::SpotCheck((!check.answers.is_empty()).then_some(check)))
        });
    }

    /// The second half of a double click would answer for a sample that was never seen.
    fn click(self, project: OpenProject, event: &MouseEvent, class: Option<ClassId>) {
        if event.detail() < 2 || browser::now() - self.clicked_at.get_value() > DOUBLE_CLICK_MILLISECONDS {
            self.clicked_at.set_value(browser::now());
            self.answer(project, class);
        }
    }
}

fn picture(sample: u32) -> AnyView {
    let Some(library) = use_project().library.shown() else { return nothing() };
    let (layout, patch) = library.patch_of(sample);
    let crop =
        Crop { image: library.image_of(sample), rect: layout.window(patch, SURROUNDINGS * library.config.reach()) };
    thumbnails::large(crop, move |pen, transform| {
        if !layout.whole {
            pen.rectangle(transform.area(layout.rect(patch)));
            pen.outline(2.0);
        }
    })
}

fn dialog(check: SpotCheckDialog) -> AnyView {
    let project = use_project();
    let on_key = window_event_listener(leptos::ev::keydown, move |event| {
        let class = keyboard::class_index(&event).and_then(|index| Some(project.document.classes.get().get(index)?.id));
        if class.is_some() {
            check.answer(project, class);
        } else if event.key() == "Backspace" && !event.repeat() {
            check.back(project);
        }
    });
    on_cleanup(move || on_key.remove());
    let class_button = |(index, class): (usize, Class)| {
        view! {
            <button type="button" class="class" on:click=move |event| check.click(project, &event, Some(class.id))>
                {class_key(index, &class)}
                {class.name.clone()}
            </button>
        }
    };
    let to_go = move || check.questions.with(|all| format!("{} to go", all.samples.len().saturating_sub(all.current)));
    let is_first = move || check.questions.with(|all| all.current == 0);
    let body = view! {
        <p>
            {if project.document.is_whole() { "What is this?" } else { "What is in the middle of the marked patch?" }}
            " " <span class="hint">{to_go}</span>
        </p>
        {switch(move || check.sample(), |sample| sample.map_or_else(nothing, picture))}
        <div class="actions">
            {project.document.classes.get().into_iter().enumerate().map(class_button).collect_view()}
        </div>
        <div class="actions">
            <button type="button" disabled=is_first on:click=move |_| check.back(project)>
                "Back"
            </button>
            <button type="button" on:click=move |event| check.click(project, &event, None)>
                "Can't tell"
            </button>
        </div>
    };
    modal("Spot check", DialogStyle::Narrow, move || check.questions.clear(), body.into_any())
}

/// The answers that can judge the model, by rising sample. One that has since got a direct label is trained on.
fn usable_answers(project: OpenProject) -> Vec<(u32, ClassId)> {
    let document = project.document.content.read();
    let (Some(check), Some(library)) = (document.active_spot_check(), project.library.shown()) else {
        return Vec::new();
    };
    let labels = project.labels.shown();
    let answers = check.answers.iter().filter_map(|answer| Some((sample_of(&library, answer)?, answer.class)));
    answers.filter(|&(sample, _)| !is_direct(labels.of(sample))).sorted().collect()
}

/// The answers that are a random sample of the project's present images, less what is labelled directly.
pub fn sampled_answers(project: OpenProject) -> Vec<CheckedSample> {
    let Some(library) = project.library.shown() else { return Vec::new() };
    let labels = project.labels.shown();
    let mut answers = project.document.content.read().open_spot_check().answers;
    answers.retain(|answer| sample_of(&library, answer).is_some_and(|sample| !is_direct(labels.of(sample))));
    answers
}

fn use_as_labels(project: OpenProject) {
    let Some(library) = project.library.shown() else { return };
    let labels =
        usable_answers(project).into_iter().map(|(sample, class)| (sample, Label::direct(class))).collect_vec();
    project.document.commit("Use the spot check's answers as labels", |document| {
        label_records(document, &library, &labels, Paint::Replace).into_iter().chain([Record::SpotCheck(None)])
    });
}

#[derive(Clone, Copy, PartialEq)]
struct Score {
    answered: usize,
    /// By the model as it is now, once that is known.
    right: Option<usize>,
    /// The images that the samples were drawn from, if the project now has others.
    earlier_images: Option<usize>,
}

impl Score {
    fn of(project: OpenProject) -> Option<Self> {
        let answers = usable_answers(project);
        let right = project.predictions.current().map(|predictions| {
            answers.iter().filter(|&&(sample, class)| predictions[sample as usize].known_class() == Some(class)).count()
        });
        let document = project.document.content.read();
        let images = document.active_spot_check()?.images;
        let earlier_images = (images != document.included().count()).then_some(images);
        (!answers.is_empty()).then_some(Self { answered: answers.len(), right, earlier_images })
    }

    fn view(self) -> AnyView {
        let Self { answered, right, earlier_images } = self;
        let Some(right) = right else { return hint("Checking the new model against your answers…") };
        let (low, high) = interval(right, answered);
        let caption = format!(
            "Accuracy on {}, between {} and {} with 95% confidence",
            counted(answered, "random sample"),
            percent(Some(low)),
            percent(Some(high))
        );
        let outgrown = earlier_images.map(|images| {
            hint(format!(
                "They were drawn when the project had {}. A new check replaces them.",
                counted(images, "image")
            ))
        });
        view! {
            <div class="figures" data-testid="spot-check">
                {figure(percent(Some(right as f32 / answered as f32)), caption)}
            </div>
            {hint("Of the model as it is now, on samples without a direct label. It is not trained on your answers.")}
            {outgrown}
        }
        .into_any()
    }
}

pub fn view(check: SpotCheckDialog) -> AnyView {
    let project = use_project();
    let is_running = move || check.sample().is_some();
    // A running score would give the model's answers away.
    let score = Memo::new(move |_| Score::of(project).filter(|_| !is_running()));
    let invitation =
        || hint("Name a few random samples, and get the accuracy on this project's images with its margin of error.");
    let body = view! {
        {switch(move || score.get(), move |score| score.map_or_else(invitation, Score::view))}
        <div class="actions">
            {primary(format!("Check {SAMPLES} random samples"), move || check.begin(project))}
            {when(
                move || score.read().is_some(),
                move || button("Use the answers as labels", move || use_as_labels(project)),
            )}
        </div>
        {when(is_running, move || dialog(check))}
    };
    card("Spot check", body.into_any())
}
