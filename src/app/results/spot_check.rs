//! The quick way to a true accuracy: a person names a few random samples without seeing the model's answer.

use crate::actions::painting::label_samples;
use crate::draw::tiles::Crop;
use crate::parts::thumbnails;
use crate::platform::hashing::fresh_key;
use crate::platform::keyboard;
use crate::platform::reactive::Scoped;
use crate::platform::words::counted;
use crate::project::{OpenProject, use_project};
use crate::widgets::{DialogStyle, button, card, class_key, figure, hint, modal, nothing, primary, switch, when};
use leptos::prelude::*;
use textonic::labels::{Class, ClassId, Label, Origin};
use textonic::learn::confusion::{interval, percent};
use textonic::math::Random;
use textonic::project::Paint;

/// A few minutes' work, for a margin of about ten points.
const SAMPLES: usize = 50;
/// A person is shown this many times as much around a patch as the features see.
const SURROUNDINGS: f32 = 4.0;

#[derive(Clone, Copy)]
struct Question {
    sample: u32,
    /// What the model said before any answer could teach it.
    predicted: ClassId,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Score {
    answered: usize,
    right: usize,
}

#[derive(Clone, Copy)]
pub struct SpotCheck {
    /// Those still to come, the next one last.
    questions: Scoped<Vec<Question>>,
    score: RwSignal<Score>,
}

impl SpotCheck {
    pub fn new(project: OpenProject) -> Self {
        Self { questions: Scoped::new(move || project.library.shown()), score: RwSignal::default() }
    }

    pub fn is_running(self) -> bool {
        !self.questions.with(Vec::is_empty)
    }

    fn begin(self, project: OpenProject) {
        let Some(predictions) = project.predictions.shown.get().filter(|_| !project.predictions.is_working()) else {
            return project.notices.tell("The classifier is still being trained. Try again in a moment.");
        };
        let mut random = Random::new(fresh_key());
        let unchecked =
            project.labels.shown().samples_where(|label| label.is_none_or(|label| label.origin != Origin::Direct));
        let question = |sample: u32| Question { sample, predicted: predictions[sample as usize].class };
        let mut questions: Vec<Question> = random.choose(&unchecked, SAMPLES).into_iter().map(question).collect();
        random.shuffle(&mut questions);
        if questions.is_empty() {
            project.notices.tell("Every sample has a direct label already, so the figures on this page are accuracy.");
        }
        self.questions.set(questions);
        self.score.set(Score::default());
    }

    /// Without a class, the person could not tell, and the sample does not count.
    fn answer(self, project: OpenProject, class: Option<ClassId>) {
        let (Some(question), Some(class)) = (self.questions.update(Vec::pop), class) else { return };
        self.score.update(|score| {
            score.answered += 1;
            score.right += usize::from(class == question.predicted);
        });
        label_samples(project, &[question.sample], Label::direct(class), Paint::Replace, None);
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

fn dialog(check: SpotCheck) -> AnyView {
    let project = use_project();
    let on_key = window_event_listener(leptos::ev::keydown, move |event| {
        let class = keyboard::class_index(&event).and_then(|index| Some(project.document.classes.get().get(index)?.id));
        if class.is_some() {
            check.answer(project, class);
        }
    });
    on_cleanup(move || on_key.remove());
    let class_button = |(index, class): (usize, Class)| {
        view! {
            <button type="button" class="class" on:click=move |_| check.answer(project, Some(class.id))>
                {class_key(index, &class)}
                {class.name.clone()}
            </button>
        }
    };
    let sample = move || check.questions.with(|all| Some(all.last()?.sample));
    let body = view! {
        <p>
            {if project.document.is_whole() { "What is this?" } else { "What is in the marked patch?" }}" "
            <span class="hint">{move || format!("{} to go", check.questions.with(Vec::len))}</span>
        </p>
        {switch(sample, |sample| sample.map_or_else(nothing, picture))}
        <div class="actions">
            {project.document.classes.get().into_iter().enumerate().map(class_button).collect_view()}
            {button("Can't tell", move || check.answer(project, None))}
        </div>
    };
    modal("Spot check", DialogStyle::Narrow, move || check.questions.clear(), body.into_any())
}

fn outcome(Score { answered, right }: Score) -> AnyView {
    if answered == 0 {
        return hint(
            "Name a few random samples, and get the accuracy on this project's images with its margin of error. Your \
             answers also become labels.",
        );
    }
    let (low, high) = interval(right, answered);
    let caption = format!(
        "Accuracy on {}, between {} and {} with 95% confidence",
        counted(answered, "random sample"),
        percent(Some(low)),
        percent(Some(high))
    );
    view! {
        <div class="figures" data-testid="spot-check">
            {figure(percent(Some(right as f32 / answered as f32)), caption)}
        </div>
        {hint("Of the model as it was before your answers, on the samples that had no direct label.")}
    }
    .into_any()
}

pub fn view(check: SpotCheck) -> AnyView {
    let project = use_project();
    // A running score would give the model's answers away.
    let final_score = move || if check.is_running() { Score::default() } else { check.score.get() };
    let body = view! {
        {switch(final_score, outcome)}
        <div class="actions">{primary(format!("Check {SAMPLES} random samples"), move || check.begin(project))}</div>
        {when(move || check.is_running(), move || dialog(check))}
    };
    card("Spot check", body.into_any())
}
