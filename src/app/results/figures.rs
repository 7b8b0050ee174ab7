//! Accuracy, the figures of each class, the confusion matrix, and the labels in doubt.

use super::review;
use super::state::{TestAgainst, use_tab};
use crate::platform::words::{counted, grouped};
use crate::project::use_project;
use crate::widgets::{card, cells, choice, class_tag, figure, hint, nothing, switch, table, when};
use leptos::prelude::*;
use std::cmp::Reverse;
use std::sync::Arc;
use textonic::learn::confusion::{Confusion, percent};
use textonic::learn::evaluation::{Evaluation, Outcome};

/// Beyond this many classes the matrix is unreadable, and so many of the commonest confusions are listed instead.
const MAX_CLASSES_IN_MATRIX: usize = 16;
const MAX_CONFUSIONS: usize = 25;
/// A class that is found at least this often is not called weak.
const GOOD_RECALL: f32 = 0.98;

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    // The images with ground truth that test the model, and those that cannot.
    let truths = Memo::new(move |_| {
        let document = project.document.content.read();
        let tested = document.test_split().map_or(0, |split| split.truths.len());
        (tested, document.included().filter(|(id, _)| document.truths.contains_key(id)).count() - tested)
    });
    let has_truth = move || truths.get().0 > 0;
    let untested = move |count| match count {
        0 => nothing(),
        _ => hint(format!(
            "The ground truth of {} cannot test the model, which needs the labels there.",
            counted(count, "image")
        )),
    };
    let source = move || {
        let options = [(TestAgainst::Truth, "Ground truth"), (TestAgainst::Labels, "My labels, by cross-validation")];
        choice("Tested against", options, move || tab.test_against.get(), move |chosen| tab.test_against.set(chosen))
    };
    let figures = switch(
        move || (tab.evaluation(), project.document.classes.get()),
        |(evaluation, _)| match evaluation {
            None => hint("Testing on images that the classifier has not seen…"),
            Some(Err(error)) => hint(format!("No figures yet: {error}.")),
            Some(Ok(evaluation)) => Report::new(evaluation).view(),
        },
    );
    card(
        "How good is it?",
        [figures, opened_samples(), when(has_truth, source), switch(move || truths.get().1, untested)].into_any(),
    )
}

/// The figures without what can be clicked.
pub fn printed(evaluation: Arc<Evaluation>) -> AnyView {
    let report = Report::new(evaluation);
    view! {
        <div class="figures">{report.headlines()}</div>
        {report.remarks()}
        {report.class_table()}
    }
    .into_any()
}

/// A cell of the confusion matrix, by the classes' places in the evaluation.
#[derive(Clone, Copy, PartialEq)]
pub struct Cell {
    truth: usize,
    predicted: usize,
}

struct Report {
    evaluation: Arc<Evaluation>,
    /// There are enough direct labels to go by. Otherwise those given by the cluster stand in.
    is_direct: bool,
}

impl Report {
    fn new(evaluation: Arc<Evaluation>) -> Self {
        Self { is_direct: evaluation.has_enough_direct(), evaluation }
    }

    fn confusion(&self) -> &Confusion {
        if self.is_direct { &self.evaluation.direct } else { &self.evaluation.by_cluster }
    }

    /// Under its present name, if it still exists.
    fn tag(&self, index: usize) -> AnyView {
        let tested = &self.evaluation.classes[index];
        class_tag(use_project().document.class(tested.id).as_ref().unwrap_or(tested))
    }

    fn view(self) -> AnyView {
        view! {
            <p class="summary">{self.summary()}</p>
            <div class="figures" data-testid="figures">
                {self.headlines()}
            </div>
            {self.remarks()}
            <div class="side-by-side">
                <div>
                    <h3>{if self.is_direct { "Class by class" } else { "Against labels given by the cluster" }}</h3>
                    {self.class_table()}
                </div>
                <div class="matrix">
                    <h3>"What is taken for what"</h3>
                    {self.confusion_table()}
                </div>
            </div>
        }
        .into_any()
    }

    fn summary(&self) -> String {
        let confusion = self.confusion();
        let share = percent(confusion.accuracy());
        let unit = self.evaluation.unit();
        let verdict = match self.is_direct {
            true => format!("The model is right on {share} of the {unit} that it had not seen"),
            false => format!("The model agrees with your labels on {share} of the {unit} that it had not seen"),
        };
        let recalls = (0..self.evaluation.classes.len()).filter_map(|class| Some((class, confusion.recall(class)?)));
        let Some((worst, recall)) =
            recalls.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, recall)| recall < GOOD_RECALL)
        else {
            return format!("{verdict}.");
        };
        let name = use_project().document.class_name(self.evaluation.classes[worst].id);
        format!("{verdict}, and is weakest on {name}, of which it finds {}.", percent(Some(recall)))
    }

    fn headlines(&self) -> Vec<AnyView> {
        let evaluation = &self.evaluation;
        let accuracy = |confusion: &Confusion, name: &str| {
            let caption = format!("{name}, {} {}", grouped(confusion.total()), evaluation.unit());
            (confusion.total() > 0).then(|| figure(percent(confusion.accuracy()), caption))
        };
        let mut figures = Vec::new();
        if self.is_direct {
            figures.extend(accuracy(&evaluation.direct, "Accuracy"));
        }
        figures.extend(accuracy(&evaluation.by_cluster, "Agreement with your labels"));
        let balanced = if self.is_direct { "Balanced accuracy" } else { "Balanced agreement" };
        figures.push(figure(percent(self.confusion().balanced_accuracy()), balanced));
        if evaluation.stages.is_some() {
            figures.push(figure(percent(self.confusion().mean_iou()), "Mean IoU"));
        }
        figures
    }

    fn remarks(&self) -> Vec<AnyView> {
        let evaluation = &self.evaluation;
        let mut remarks = vec![hint(evaluation.description())];
        if evaluation.by_cluster.total() > 0 {
            remarks.push(hint(
                "Labels given by the cluster follow from the features, so a classifier repeats them even where they \
                 are wrong. Against them the figure is agreement, not accuracy. A spot check gives the accuracy.",
            ));
        }
        if !self.is_direct && evaluation.direct.total() > 0 {
            remarks.push(hint(format!(
                "On what you labelled directly ({}), it is {} right. Corrections lower this figure, as they lie \
                 where the classifier was wrong.",
                counted(evaluation.direct.total() as usize, evaluation.unit().trim_end_matches('s')),
                percent(evaluation.direct.accuracy())
            )));
        }
        if let Some(stages) = evaluation.stages {
            let [alone, with_context] = stages.map(Some).map(percent);
            remarks.push(hint(format!("Patch by patch {alone}, and with context {with_context}.")));
        }
        remarks
    }

    fn class_table(&self) -> AnyView {
        let confusion = self.confusion();
        let row = |class: usize| {
            let mut row = vec![self.tag(class), grouped(confusion.actual(class)).into_any()];
            row.extend(cells([confusion.recall(class), confusion.precision(class), confusion.iou(class)].map(percent)));
            row
        };
        let rows = (0..self.evaluation.classes.len()).map(row).collect();
        table("Figures of each class", cells(["Class", "Tested", "Recall", "Precision", "IoU"]), rows)
    }

    fn confusion_table(&self) -> AnyView {
        let classes = 0..self.evaluation.classes.len();
        if classes.len() <= MAX_CLASSES_IN_MATRIX {
            let mut head = cells(["Label ↓  Taken for →"]);
            head.extend(classes.clone().map(|class| self.tag(class)));
            let row = |truth| {
                let counts = classes.clone().map(|predicted| self.cell_button(Cell { truth, predicted }));
                [self.tag(truth)].into_iter().chain(counts).collect()
            };
            return table("Confusion matrix", head, classes.clone().map(row).collect());
        }
        let count = |cell: &Cell| self.confusion().at(cell.truth, cell.predicted);
        let all = itertools::iproduct!(classes.clone(), classes).map(|(truth, predicted)| Cell { truth, predicted });
        let mut wrong: Vec<Cell> = all.filter(|cell| cell.truth != cell.predicted && count(cell) > 0).collect();
        wrong.sort_by_key(|cell| Reverse(count(cell)));
        let row = |cell: Cell| vec![self.tag(cell.truth), self.tag(cell.predicted), self.cell_button(cell)];
        let rows = wrong.into_iter().take(MAX_CONFUSIONS).map(row).collect();
        table("Commonest confusions", cells(["Label", "Taken for", "How often"]), rows)
    }

    fn cell_button(&self, cell: Cell) -> AnyView {
        let count = self.confusion().at(cell.truth, cell.predicted);
        let share = count as f64 / self.confusion().actual(cell.truth).max(1) as f64;
        // Counts of pixels say little.
        let text = if self.evaluation.stages.is_some() { format!("{:.0}%", 100.0 * share) } else { grouped(count) };
        let classes = &self.evaluation.classes;
        let label = format!("{} taken for {}: {text}", classes[cell.truth].name, classes[cell.predicted].name);
        let is_wrong = cell.truth != cell.predicted;
        let is_empty = count == 0;
        let opened = use_tab().place.opened;
        view! {
            <button
                type="button"
                class="cell"
                class:wrong=is_wrong
                disabled=is_empty
                aria-label=label
                style=("--share", format!("{:.0}%", 45.0 * share.sqrt()))
                aria-pressed=move || (opened.get() == Some(cell)).to_string()
                on:click=move |_| opened.set(Some(cell))
            >
                {if is_empty { "·".into() } else { text }}
            </button>
        }
        .into_any()
    }
}

/// Those of the cell that was clicked.
fn opened_samples() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let show = move |(evaluation, cell, _): (Option<Arc<Evaluation>>, Option<Cell>, _)| {
        let Some(evaluation) = evaluation else { return nothing() };
        let Some(cell) = cell else { return hint("Click a cell to see its samples.") };
        let is_direct = evaluation.has_enough_direct();
        let is_in_cell = |outcome: &&Outcome| {
            let own = Cell { truth: outcome.truth.into(), predicted: outcome.predicted.into() };
            own == cell && outcome.is_direct == is_direct
        };
        let outcomes = evaluation.outcomes.iter().filter(is_in_cell).copied().collect();
        review::samples(&evaluation, outcomes, tab.place.cell_shown)
    };
    switch(move || (tab.lists(project).evaluation, tab.place.opened.get(), project.document.classes.get()), show)
}

pub fn doubts() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let case = move || (tab.lists(project).evaluation, project.document.classes.get());
    switch(case, |(evaluation, _)| evaluation.map_or_else(nothing, |evaluation| doubts_card(&evaluation)))
}

fn doubts_card(evaluation: &Evaluation) -> AnyView {
    let (title, below) = if evaluation.is_of_test_set() {
        ("Where it differs from the ground truth", "then the truth")
    } else {
        ("Labels that the classifier doubts", "then your label, which you can change here")
    };
    let doubted: Vec<Outcome> = evaluation.outcomes.iter().filter(|one| one.truth != one.predicted).copied().collect();
    if doubted.is_empty() {
        return card(title, hint("None: it agrees with every label that it was tested on."));
    }
    let explanation = hint(format!(
        "The surest objection comes first. Under each is the classifier's answer, and {below}. Click a picture to see \
         it in its image.",
    ));
    card(title, [explanation, review::samples(evaluation, doubted, use_tab().place.doubts_shown)].into_any())
}
