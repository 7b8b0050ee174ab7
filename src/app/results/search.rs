//! Search by content: the images ranked by how much or how surely they show some classes, and ROC curves where there is ground truth.

use super::state::use_tab;
use super::survey::{Survey, SurveyedImage};
use crate::actions::navigation::show_tab;
use crate::draw::chart::{Chart, Series, Tick};
use crate::exports::download;
use crate::parts::thumbnails;
use crate::platform::words::counted;
use crate::project::{OpenProject, Tab, use_project};
use crate::widgets::{
    bare_choice, button, card, css, disclosure, each, hint, member_checkbox, number, paged, switch, tile_button,
};
use itertools::Itertools;
use leptos::prelude::*;
use std::collections::HashSet;
use textonic::ensure;
use textonic::exchange::names::safe_part;
use textonic::labels::{Class, ClassId};
use textonic::learn::confusion::percent;
use textonic::learn::ranking::{self, Thresholds};
use textonic::project::ImageId;

const PAGE: usize = 14;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum RankBy {
    #[default]
    Amount,
    Certainty,
}

const RANKINGS: [(RankBy, &str); 2] = [(RankBy::Amount, "Most of it first"), (RankBy::Certainty, "Surest first")];

/// What an image shows of a class. Of several classes, it is the least of each figure.
#[derive(Clone, Copy)]
struct Hit {
    image: ImageId,
    share: f32,
    score: f32,
}

impl Hit {
    /// For the classes at these places in the survey.
    fn of(image: &SurveyedImage, classes: &[usize]) -> Self {
        let shares = image.areas.shares().collect_vec();
        let least = |value: &dyn Fn(usize) -> f32| classes.iter().copied().map(value).reduce(f32::min).unwrap_or(0.0);
        Self {
            image: image.id,
            share: least(&|class| shares[class] as f32),
            score: least(&|class| image.scores.get(class).copied().unwrap_or(0.0)),
        }
    }

    fn value(self, rank_by: RankBy) -> f32 {
        match rank_by {
            RankBy::Amount => self.share,
            RankBy::Certainty => self.score,
        }
    }
}

fn download_ranking(project: OpenProject, sought: &[ClassId], hits: &[Hit]) {
    let row = |(rank, hit): (usize, &Hit)| {
        let Hit { image, share, score } = *hit;
        vec![rank.to_string(), project.document.title(image), format!("{score:.4}"), format!("{share:.6}")]
    };
    let names = sought.iter().map(|&class| project.document.class_name(class)).join("-");
    let table = download::csv(["rank", "image", "score", "share"], (1..).zip(hits).map(row));
    download::text(project, &format!("-{}.csv", safe_part(&names)), &table);
}

/// Of a survey of the images that test the model.
fn roc_curves(survey: &Survey, ticked: &HashSet<ClassId>, rank_by: RankBy) -> Option<AnyView> {
    let project = use_project();
    let document = project.document.content.read();
    let true_classes = |image: &SurveyedImage| {
        Some(document.truths.get(&image.id)?.rects().map(|(_, label)| label.class).collect::<HashSet<_>>())
    };
    let tested: Vec<_> = survey.images.iter().filter_map(|image| Some((image, true_classes(image)?))).collect();
    let curve = |(index, id): (usize, &ClassId)| {
        let class = project.document.class(*id).filter(|_| ticked.contains(id))?;
        let scored = tested.iter().map(|(image, shown)| (Hit::of(image, &[index]).value(rank_by), shown.contains(id)));
        let (points, area) = ranking::roc(scored.collect())?;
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
        {hint(
            format!(
                "On {} with ground truth that the model has not seen, ranked as above.",
                counted(tested.len(), "image"),
            ),
        )}
    };
    Some(curves.into_any())
}

fn hit_tile(&Hit { image, share, score }: &Hit) -> AnyView {
    let project = use_project();
    let show = move || {
        project.view.image.set(image);
        show_tab(project, Tab::Label);
    };
    view! {
        <li>
            {tile_button(&project.document.title(image), thumbnails::image(image, |_, _| ()), show)}
            <small>{format!("{} · {score:.2}", percent(Some(share)))}</small>
        </li>
    }
    .into_any()
}

fn findings(survey: &Survey, ticked: &HashSet<ClassId>, rank_by: RankBy) -> AnyView {
    let project = use_project();
    let places = survey.classes.iter().positions(|class| ticked.contains(class)).collect_vec();
    let sought = places.iter().map(|&place| survey.classes[place]).collect_vec();
    let mut all = survey.images.iter().map(|image| Hit::of(image, &places)).collect_vec();
    all.sort_by(|a, b| b.value(rank_by).total_cmp(&a.value(rank_by)));
    let found: Vec<Hit> = all.iter().copied().filter(|hit| hit.value(rank_by) > 0.0).collect();
    let summary = if sought.is_empty() {
        hint("Tick the classes that an image must show.")
    } else {
        hint(format!(
            "Found in {} of {}. Under each is the share that the class covers, and its score: how sure the model is \
             where it sees the class, however little of it there is. Of several classes, the least counts.",
            found.len(),
            counted(all.len(), "image")
        ))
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
        move || (tab.survey.get(), tab.sought.get(), tab.rank_by.get()),
        |(survey, ticked, by)| survey.map_or_else(|| hint("Searching…"), |survey| findings(&survey, &ticked, by)),
    );
    let curves = switch(
        move || (tab.test_survey.get(), tab.sought.get(), tab.rank_by.get(), classes.get()),
        |(survey, ticked, by, _)| survey.and_then(|survey| roc_curves(&survey, &ticked, by)).into_any(),
    );
    let body = view! {
        <div class="actions">
            {each(move || classes.get(), option)}
            {bare_choice("Rank by", RANKINGS, move || tab.rank_by.get(), move |chosen| tab.rank_by.set(chosen))}
        </div>
        {results}
        {curves}
        {disclosure("Thresholds of the score", threshold_fields(tab.thresholds))}
    };
    card("Search by content", body.into_any())
}
