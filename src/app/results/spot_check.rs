//! The quick way to a true accuracy: a person names a few random samples without seeing the model's answer.

use crate::draw::pen;
use crate::draw::thumbnails;
use crate::pipeline::{self, labels, library};
use crate::platform::{fresh_key, notices, shared};
use crate::shell::keys;
use crate::state::app;
use crate::widgets::{self, button, card, counted, figure, hint, switch};
use leptos::prelude::*;
use textonic::labels::{ClassId, Label, Origin};
use textonic::learn::confusion::{interval, percent};
use textonic::math::Random;
use textonic::project::Paint;

const SAMPLES: usize = 50;

#[derive(Clone, Default)]
struct Check {
    /// Samples with what the model said before any answer could teach it, the next one last.
    left: Vec<(u32, ClassId)>,
    library: u64,
    asked: usize,
    right: usize,
}

shared!(fn check() -> RwSignal<Check>);

pub fn forget() {
    check().set(Check::default());
}

pub fn is_running() -> bool {
    check().with(|check| {
        !check.left.is_empty() && app().library.read().as_ref().is_some_and(|library| library.key == check.library)
    })
}

fn begin() {
    let is_settled = !["model", "predictions"].into_iter().any(crate::platform::activity::is_working);
    let Some((library, predictions)) = library::current().zip(app().predictions.get_untracked()).filter(|_| is_settled)
    else {
        return notices::tell("The classifier is still being trained. Try again in a moment.");
    };
    let mut random = Random::new(fresh_key());
    let unchecked = labels::samples_where(|label| label.is_none_or(|label| label.origin != Origin::Direct));
    let mut left: Vec<_> = random
        .choose(&unchecked, SAMPLES)
        .into_iter()
        .map(|sample| (sample, predictions[sample as usize].class))
        .collect();
    random.shuffle(&mut left);
    if left.is_empty() {
        notices::tell("Every sample has a direct label already, so the figures on this page are accuracy.");
    }
    check().set(Check { left, library: library.key, ..Check::default() });
}

/// Without a class, the person could not tell, and the sample does not count.
fn answer(class: Option<ClassId>) {
    let Some((sample, said)) = check().write().left.pop() else { return };
    check().update(|check| {
        (check.asked, check.right) =
            (check.asked + usize::from(class.is_some()), check.right + usize::from(class == Some(said)))
    });
    if let Some(class) = class {
        crate::actions::label(&[sample], Label::direct(class), Paint::Replace, None);
    }
    pipeline::refresh();
}

fn question(sample: u32) -> AnyView {
    let Some(library) = app().library.get() else { return ().into_any() };
    let patch_ref = library.sample_index.patch_ref(sample);
    let layout = library.sample_index.layouts[patch_ref.image as usize];
    let window = layout.window(patch_ref.patch as usize, 4.0 * library.config.reach());
    let own = pen::area_of(layout.rect(patch_ref.patch as usize));
    thumbnails::large(library.image_of(sample), window, move |pen, transform| {
        if !layout.whole {
            pen.frame(transform.area(own));
            pen.outline(2.0);
        }
    })
}

fn dialog() -> AnyView {
    let stop = || {
        check().write().left.clear();
        pipeline::refresh();
    };
    let option = |(index, class): (usize, textonic::labels::Class)| {
        view! {
            <button type="button" class="class" on:click=move |_| answer(Some(class.id))>
                {widgets::class_key(index, &class)}
                {class.name.clone()}
            </button>
        }
    };
    let on_key = window_event_listener(leptos::ev::keydown, |event| {
        let class = keys::class_index(&event)
            .filter(|_| !event.repeat())
            .and_then(|index| Some(app().classes.read_untracked().get(index)?.id));
        if let Some(class) = class {
            answer(Some(class));
        }
    });
    on_cleanup(move || on_key.remove());
    widgets::modal(
        "Spot check",
        "narrow",
        stop,
        view! {
            <p>
                {if app().is_whole() { "What is this?" } else { "What is in the marked patch?" }}" "
                <span class="hint">{|| format!("{} to go", check().read().left.len())}</span>
            </p>
            {switch(
                || check().read().left.last().map(|(sample, _)| *sample),
                |sample| sample.map_or_else(|| ().into_any(), question),
            )}
            <div class="actions">
                {app().classes.get().into_iter().enumerate().map(option).collect_view()}
                {button("Can't tell", || answer(None))}
            </div>
        }
        .into_any(),
    )
}

pub fn view() -> AnyView {
    let outcome = |(asked, right): (usize, usize)| {
        if asked == 0 {
            return hint(
                "Name a few random samples, and get the accuracy on this project's images with its margin of \
                 error. Your answers also become labels.",
            );
        }
        let (low, high) = interval(right, asked);
        let caption = format!(
            "Accuracy on {}, between {} and {} with 95% confidence",
            counted(asked, "random sample"),
            percent(Some(low)),
            percent(Some(high))
        );
        view! {
            <div class="figures" data-testid="spot-check">
                {figure(percent(Some(right as f32 / asked as f32)), caption)}
            </div>
            {hint("Of the model as it was before your answers, on the samples that had no direct label.")}
        }
        .into_any()
    };
    card(
        "Spot check",
        view! {
            {switch(|| if is_running() { (0, 0) } else { check().with(|check| (check.asked, check.right)) }, outcome)}
            <div class="actions">{widgets::primary(format!("Check {SAMPLES} random samples"), begin)}</div>
            {widgets::when(is_running, dialog)}
        }
        .into_any(),
    )
}
