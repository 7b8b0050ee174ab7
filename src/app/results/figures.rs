//! Accuracy, the figures of each class, and the confusion matrix.

use super::{evaluation, results, review};
use crate::state::app;
use crate::widgets::{self, card, cells, class_tag, figure, grouped, hint, switch};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::learn::confusion::{Confusion, percent};
use textonic::learn::evaluation::Evaluation;

/// Beyond this many classes the matrix is unreadable, and the commonest confusions are listed instead.
const MAX_IN_MATRIX: usize = 16;

pub fn view() -> AnyView {
    let source = || {
        let options = vec![(false, "Ground truth of unlabelled images"), (true, "My labels, by cross-validation")];
        widgets::choice(
            "Tested against",
            options,
            || results().ignores_truth.get(),
            |chosen| {
                results().ignores_truth.set(chosen);
                crate::pipeline::refresh();
            },
        )
    };
    let body = |(evaluation, _)| match evaluation {
        None => hint("Testing on images that the classifier has not seen…"),
        Some(Err(textonic::Error(error))) => hint(format!("No figures yet: {error}.")),
        Some(Ok(evaluation)) => report(evaluation),
    };
    card(
        "How good is it?",
        view! {
            {widgets::when(|| !app().document.read().unseen_truths().is_empty(), source)}
            {switch(|| (evaluation(), app().classes.get()), body)}
        }
        .into_any(),
    )
}

fn report(evaluation: Arc<Evaluation>) -> AnyView {
    let direct = &evaluation.direct;
    let by_cluster = &evaluation.by_cluster;
    let is_direct = evaluation.has_enough_direct();
    let main = if is_direct { direct } else { by_cluster };
    let unit = evaluation.unit();
    let headline = |confusion: &Confusion, name: &str| {
        (confusion.total() > 0)
            .then(|| figure(percent(confusion.accuracy()), format!("{name}, {} {unit}", grouped(confusion.total()))))
    };
    let tag = |index: usize| {
        class_tag(&app().class(evaluation.classes[index].id).unwrap_or_else(|| evaluation.classes[index].clone()))
    };
    let row = |index: usize| {
        [tag(index)]
            .into_iter()
            .chain(cells(
                [grouped(main.actual(index))]
                    .into_iter()
                    .chain([main.recall(index), main.precision(index), main.iou(index)].map(percent)),
            ))
            .collect()
    };
    let caveat = (by_cluster.total() > 0).then(|| {
        hint(
            "Labels given by the cluster follow from the features, so a classifier repeats them even where they are \
             wrong. Against them the figure is agreement, not accuracy. A spot check gives the accuracy.",
        )
    });
    let corrections = (!is_direct && direct.total() > 0).then(|| {
        hint(format!(
            "Of the {} {unit} that you labelled directly, {} are right. Corrections lower this figure, as they \
             lie where the classifier was wrong.",
            grouped(direct.total()),
            percent(direct.accuracy())
        ))
    });
    view! {
        <div class="figures" data-testid="figures">
            {is_direct.then(|| headline(direct, "Accuracy"))}
            {headline(by_cluster, "Agreement with your labels")}
            {figure(
                percent(main.balanced_accuracy()),
                if is_direct { "Balanced accuracy" } else { "Balanced agreement" },
            )}
            {evaluation.stages.map(|_| figure(percent(main.mean_iou()), "Mean IoU"))}
        </div>
        {hint(evaluation.method.to_string())}
        {caveat}
        {corrections}
        {evaluation
            .stages
            .map(|[local, context]| hint(
                format!("Patch by patch {}, and with context {}.", percent(Some(local)), percent(Some(context))),
            ))}
        <h3>{if is_direct { "Against direct labels" } else { "Against labels given by the cluster" }}</h3>
        {widgets::table(
            "Figures of each class",
            cells(["Class", "Tested", "Recall", "Precision", "IoU"]),
            (0..evaluation.classes.len()).map(row).collect(),
        )}
        <h3>"What is taken for what"</h3>
        {matrix(&evaluation, main, is_direct, &tag)}
    }
    .into_any()
}

fn matrix(
    evaluation: &Arc<Evaluation>,
    confusion: &Confusion,
    is_direct: bool,
    tag: &dyn Fn(usize) -> AnyView,
) -> AnyView {
    let count = evaluation.classes.len();
    let opened = RwSignal::new(None::<(usize, usize)>);
    let cell = |truth: usize, predicted: usize| {
        let number = confusion.at(truth, predicted);
        let share = confusion.at(truth, predicted) as f64 / confusion.actual(truth).max(1) as f64;
        let text = if evaluation.stages.is_some() { format!("{:.0}%", 100.0 * share) } else { grouped(number) };
        let label =
            format!("{} taken for {}: {text}", evaluation.classes[truth].name, evaluation.classes[predicted].name);
        view! {
            <button
                type="button"
                class="cell"
                class:wrong=truth != predicted
                disabled=number == 0
                aria-label=label
                style=("--share", format!("{:.0}%", 45.0 * share.sqrt()))
                aria-pressed=move || (opened.get() == Some((truth, predicted))).to_string()
                on:click=move |_| opened.set(Some((truth, predicted)))
            >
                {if number == 0 { "·".into() } else { text }}
            </button>
        }
        .into_any()
    };
    let table = if count <= MAX_IN_MATRIX {
        let row = |truth| [tag(truth)].into_iter().chain((0..count).map(|predicted| cell(truth, predicted))).collect();
        widgets::table(
            "Confusion matrix",
            cells(["Label ↓  Taken for →"]).into_iter().chain((0..count).map(tag)).collect(),
            (0..count).map(row).collect(),
        )
    } else {
        let mut pairs: Vec<_> =
            itertools::iproduct!(0..count, 0..count).filter(|&(a, b)| a != b && confusion.at(a, b) > 0).collect();
        pairs.sort_by_cached_key(|&(a, b)| u64::MAX - confusion.at(a, b));
        widgets::table(
            "Commonest confusions",
            cells(["Label", "Taken for", "How often"]),
            pairs.into_iter().take(25).map(|(a, b)| vec![tag(a), tag(b), cell(a, b)]).collect(),
        )
    };
    let evaluation = evaluation.clone();
    let samples = move |opened: Option<(usize, usize)>| {
        let Some(pair) = opened else { return hint("Click a cell to see its samples.") };
        let within = evaluation
            .outcomes
            .iter()
            .filter(|one| (usize::from(one.truth), usize::from(one.predicted)) == pair && one.is_direct == is_direct);
        review::samples(&evaluation, within.copied().collect())
    };
    view! {
        <div class="matrix">{table}</div>
        {switch(move || opened.get(), samples)}
    }
    .into_any()
}
