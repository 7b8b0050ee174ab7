//! Search by content: the images ranked by their score for some classes, and ROC curves where there is ground truth.

use super::state::use_tab;
use super::survey::{Survey, SurveyedImage};
use crate::actions::navigation::show_tab;
use crate::draw::chart::{Chart, Series, Tick};
use crate::exports::download;
use crate::parts::thumbnails;
use crate::platform::words::counted;
use crate::project::{OpenProject, Tab, use_project};
use crate::widgets::{button, card, css, disclosure, each, hint, member_checkbox, number, paged, switch, tile_button};
use itertools::Itertools;
use leptos::prelude::*;
use std::collections::HashSet;
use textonic::ensure;
use textonic::exchange::names::safe_part;
use textonic::labels::{Class, ClassId};
use textonic::learn::ranking::{self, Thresholds};
use textonic::project::ImageId;

const PAGE: usize = 14;

#[derive(Clone, Copy)]
struct Hit {
    image: ImageId,
    score: f32,
}

/// All the images by their weakest score among the classes, the best first.
fn ranked(survey: &Survey, sought: &[ClassId]) -> Vec<Hit> {
    let hit = |image: &SurveyedImage| {
        let scores = survey.classes.iter().zip(&image.scores).filter(|(class, _)| sought.contains(class));
        Hit { image: image.id, score: scores.map(|(_, &score)| score).reduce(f32::min).unwrap_or(0.0) }
    };
    survey.images.iter().map(hit).sorted_by(|a, b| b.score.total_cmp(&a.score)).collect()
}

fn download_ranking(project: OpenProject, sought: &[ClassId], hits: &[Hit]) {
    let row = |(rank, hit): (usize, &Hit)| {
        vec![rank.to_string(), project.document.title(hit.image), format!("{:.4}", hit.score)]
    };
    let names = sought.iter().map(|&class| project.document.class_name(class)).join("-");
    let table = download::csv(["rank", "image", "score"], (1..).zip(hits).map(row));
    download::text(project, &format!("-{}.csv", safe_part(&names)), &table);
}

fn roc_curves(project: OpenProject, survey: &Survey) -> Option<AnyView> {
    let document = project.document.content.read();
    // An image with labels of its own tests nothing.
    let true_classes = |image: &SurveyedImage| {
        let truth = document.truths.get(&image.id).filter(|_| !document.labels.contains_key(&image.id))?;
        Some(truth.rects().map(|(_, label)| label.class).collect::<HashSet<_>>())
    };
    let tested: Vec<_> = survey.images.iter().filter_map(|image| Some((image, true_classes(image)?))).collect();
    let curve = |(index, id): (usize, &ClassId)| {
        let class = project.document.class(*id)?;
        let (points, area) =
            ranking::roc(tested.iter().map(|(image, shown)| (image.scores[index], shown.contains(id))).collect())?;
        let name = format!("{} (area {area:.2})", class.name);
        Some(Series { name, colour: css(class.colour), is_dashed: index % 2 == 1, points })
    };
    let series: Vec<Series> = survey.classes.iter().enumerate().filter_map(curve).collect();
    if series.is_empty() {
        return None;
    }
    let x_ticks = [0.0, 0.5, 1.0].map(|value: f32| Tick { value, text: format!("{}%", 100.0 * value) }).into();
    let chart = Chart { x_title: "wrongly found, of the others", x_ticks, y_max: 1.0, series };
    let curves = view! {
        <h3>"ROC curves: images found, of those that show the class"</h3>
        {chart.view()}
    };
    Some(curves.into_any())
}

fn hit_tile(&Hit { image, score }: &Hit) -> AnyView {
    let project = use_project();
    let show = move || {
        project.view.image.set(image);
        show_tab(project, Tab::Label);
    };
    view! {
        <li>
            {tile_button(&project.document.title(image), thumbnails::image(image, |_, _| ()), show)}
            <small>{format!("{score:.2}")}</small>
        </li>
    }
    .into_any()
}

fn findings(survey: &Survey, ticked: &HashSet<ClassId>) -> AnyView {
    let project = use_project();
    let sought: Vec<ClassId> = survey.classes.iter().copied().filter(|class| ticked.contains(class)).collect();
    let all = ranked(survey, &sought);
    let found: Vec<Hit> = all.iter().copied().filter(|hit| hit.score > 0.0).collect();
    let summary = if sought.is_empty() {
        hint("Tick the classes that an image must show.")
    } else {
        hint(format!("Found in {} of {}.", found.len(), counted(all.len(), "image")))
    };
    let tiles = paged(PAGE, found.len(), move |count| {
        view! {
            <ul class="review" data-testid="ranking">
                {found.iter().take(count).map(hit_tile).collect_view()}
            </ul>
        }
        .into_any()
    });
    let download = (!sought.is_empty()).then(|| {
        let download = button("Download the ranking", move || download_ranking(project, &sought, &all));
        view! { <div class="actions">{download}</div> }
    });
    view! {
        {summary}
        {tiles}
        {download}
        {roc_curves(project, survey)}
    }
    .into_any()
}

fn threshold_fields(thresholds: RwSignal<Thresholds>) -> AnyView {
    let set_probability = move |new: Option<f32>| {
        ensure!(new.is_none_or(|new| (0.0..=1.0).contains(&new)), "give a probability from 0 to 1");
        thresholds.write().probability = new.unwrap_or(Thresholds::default().probability);
        Ok(())
    };
    let set_region = move |new: Option<usize>| {
        thresholds.write().region = new.unwrap_or(Thresholds::default().region);
        Ok(())
    };
    view! {
        {number("Least probability", "0.2", move || Some(thresholds.get().probability), set_probability)}
        {number("Regions larger than, in patches", "4", move || Some(thresholds.get().region), set_region)}
    }
    .into_any()
}

pub fn view() -> AnyView {
    let classes = use_project().document.classes;
    let tab = use_tab();
    let option = move |class: Class| member_checkbox(class.name, tab.sought, class.id);
    let results = switch(
        move || (tab.survey.get(), tab.sought.get()),
        |(survey, ticked)| survey.map_or_else(|| hint("Searching…"), |survey| findings(&survey, &ticked)),
    );
    let body = view! {
        <div class="actions">{each(move || classes.get(), option)}</div>
        {results}
        {disclosure("Thresholds", threshold_fields(tab.thresholds))}
    };
    card("Search by content", body.into_any())
}
