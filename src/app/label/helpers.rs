//! Ways to let the app do part of the labelling. Whatever they label is a suggestion until it is accepted.

use super::guide;
use super::map_panel::map_panel;
use crate::actions;
use crate::pipeline::{labels, library, maps};
use crate::platform::activity::{self, Task};
use crate::platform::blobs::Attachments;
use crate::platform::{notices, pool};
use crate::state::{self, MapKind, app};
use crate::widgets::{self, button, counted, switch};
use leptos::prelude::*;
use textonic::classify::Method;
use textonic::jobs::learning::{LabelEasy, Propose};
use textonic::labels::{Class, Label, Origin, free_class_id};
use textonic::project::{Paint, Record};
use textonic::{Result, ensure, error};

fn suggested(class: u16) -> Label {
    Label { class, origin: Origin::Suggested }
}

/// One round of co-training. Returns how many samples it labelled.
pub async fn label_easy(task: Task) -> Result<usize> {
    let library = library::ready()?;
    let mut attachments = Attachments::default();
    let unlabelled = library.sample_index.patch_refs(&labels::samples_where(|label| label.is_none()));
    let job = LabelEasy {
        store: library.store(&mut attachments),
        training_spec: app().document.read_untracked().training_spec(),
        unlabelled,
        count: map_panel().round_size.get_untracked(),
    };
    let (easy, _) = pool::run(job, attachments, Some(task)).await?;

    let easy: Vec<_> = easy
        .into_iter()
        .filter(|(_, class)| app().class(*class).is_some())
        .map(|(patch_ref, class)| (library.sample_index.sample(patch_ref), suggested(class)))
        .collect();
    state::commit("Label the easy ones", |document| actions::painting(document, &library, &easy, Paint::Over));
    Ok(easy.len())
}

fn propose(count: usize, are_grades: bool) {
    activity::start("Proposing classes", async move |task| {
        if are_grades {
            app().map_kind.set(MapKind::Isomap);
            crate::pipeline::refresh();
        }
        activity::settled(&["library", "isomap"]).await;
        let library = library::ready()?;
        let mut attachments = Attachments::default();
        let level = untrack(maps::top).ok_or_else(|| error!("there is no map yet"))?;
        let job = match level.isomap.filter(|_| are_grades) {
            Some((_, unfolded)) if unfolded.samples == level.samples => {
                Propose::Grades { points: unfolded.map.points.clone(), count }
            }
            _ if are_grades => return Err(error!("grades need the finished Isomap")),
            _ => Propose::Classes {
                store: library.store(&mut attachments),
                patch_refs: library.sample_index.patch_refs(&level.samples),
                count,
            },
        };
        let (proposal, _) = pool::run(job, attachments, Some(task)).await?;
        let mut classes = app().classes.get_untracked();
        let mut ids = Vec::new();
        for _ in 0..=proposal.iter().flatten().copied().max().unwrap_or(0) {
            let name = crate::actions::numbered_name(if are_grades { "Grade" } else { "Class" }, 1, &classes);
            ids.push(free_class_id(&classes));
            classes.push(Class::new(ids[ids.len() - 1], name, &classes));
        }
        ensure!(classes.len() <= textonic::labels::MAX_MASK_CLASSES, "there are too many classes already");
        let labelled: Vec<_> = level
            .samples
            .iter()
            .zip(proposal)
            .filter_map(|(&sample, index)| Some((sample, suggested(ids[usize::from(index?)]))))
            .collect();
        state::commit(if are_grades { "Propose grades" } else { "Propose classes" }, |document| {
            let classifier = are_grades
                .then(|| document.change_settings(|settings| settings.training.classifier.classifier = Method::Som));
            [Record::Classes(classes)]
                .into_iter()
                .chain(actions::painting(document, &library, &labelled, Paint::Over))
                .chain(classifier)
                .collect::<Vec<_>>()
        });
        notices::tell(if are_grades {
            "The grades run along the map's first axis, and the classifier is now a SOM."
        } else {
            "Rename or merge the classes with the dots beside them, and correct them on the map."
        });
        Ok(())
    });
}

fn round_size() -> AnyView {
    let sizes = [50, 100, 200, 500, 1000].map(|size| (Some(size), size.to_string()));
    let options = [(None, "Automatic".into())].into_iter().chain(sizes).collect();
    widgets::choice(
        "Samples in a round",
        options,
        || map_panel().round_size.get(),
        |size| map_panel().round_size.set(size),
    )
}

pub fn view() -> AnyView {
    let count = RwSignal::new(4);
    let proposals = move || {
        let counts = (2..=12).map(|count| (count, count.to_string())).collect();
        view! {
            <div class="pair">
                {button("Propose classes", move || propose(count.get_untracked(), false))}
                {widgets::bare_choice("How many", counts, move || count.get(), move |chosen| count.set(chosen))}
            </div>
        }
    };
    let grades = move || button("Propose ordered grades", move || propose(count.get_untracked(), true));
    let easy = || {
        activity::start("Labelling the easy ones", async |task| {
            notices::tell(format!("Suggested labels for {}.", counted(label_easy(task).await?, app().noun())));
            Ok(())
        });
    };
    let offers = move |has_classes: bool| match has_classes {
        false => view! {
            {proposals()}
            {button("Guide me", guide::begin)}
            {widgets::disclosure("More ways", grades())}
        }
        .into_any(),
        true => view! {
            {button("Suggest what to label", guide::suggest)}
            {button("Label the easy ones", easy)}
            {widgets::disclosure(
                "More ways",
                view! {
                    {button("Guide me", guide::begin)}
                    {proposals()}
                    {grades()}
                    {round_size()}
                }
                    .into_any(),
            )}
        }
        .into_any(),
    };
    let suggestions =
        Memo::new(|_| app().labels.read().iter().flatten().filter(|label| label.origin == Origin::Suggested).count());
    let settle = |accept: bool| {
        move || {
            state::commit(if accept { "Accept the suggestions" } else { "Clear the suggestions" }, |document| {
                document.settle_suggestions(accept)
            })
        }
    };
    let pending = move || {
        view! {
            <div class="suggestions">
                <span>{move || counted(suggestions.get(), "suggested label")}</span>
                <div class="pair">{button("Accept", settle(true))}{button("Clear", settle(false))}</div>
            </div>
        }
        .into_any()
    };
    view! {
        <div class="helpers">
            {widgets::when(move || suggestions.get() > 0, pending)}{switch(|| app().classes.read().len() >= 2, offers)}
        </div>
    }
    .into_any()
}
