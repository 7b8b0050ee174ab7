//! Search by content: the images ranked by their score for some classes, and ROC curves where there is ground truth.

use super::{Survey, paged, results};
use crate::draw::chart::{Chart, Series};
use crate::draw::thumbnails;
use crate::state::{Tab, app};
use crate::widgets::{self, card, check, css, hint, number, switch};
use crate::{actions, exports, pipeline};
use leptos::prelude::*;
use std::collections::HashSet;
use std::sync::Arc;
use textonic::labels::ClassId;
use textonic::learn::ranking::{self, Thresholds};
use textonic::project::ImageId;

/// The images that show all the classes, by their weakest score.
fn ranked(survey: &Survey, wanted: &[ClassId]) -> Vec<(ImageId, f32)> {
    let score = |scores: &[f32]| {
        survey
            .classes
            .iter()
            .zip(scores)
            .filter(|(class, _)| wanted.contains(class))
            .map(|(_, &score)| score)
            .reduce(f32::min)
            .unwrap_or(0.0)
    };
    let mut ranked: Vec<_> = survey.images.iter().map(|(id, _, scores)| (*id, score(scores))).collect();
    ranked.sort_by_cached_key(|&(_, score)| textonic::math::sort_key(-score));
    ranked
}

fn curves(survey: &Survey) -> Option<AnyView> {
    let document = app().document.read_untracked();
    let shown = |id: &ImageId| {
        Some(
            document
                .truths
                .get(id)
                .filter(|_| !document.labels.contains_key(id))?
                .rects()
                .map(|(_, label)| label.class)
                .collect::<HashSet<_>>(),
        )
    };
    let known: Vec<_> = survey.images.iter().filter_map(|(id, _, scores)| Some((shown(id)?, scores))).collect();
    let curve = |(index, id): (usize, &ClassId)| {
        let ((points, area), class) =
            ranking::roc(known.iter().map(|(shown, scores)| (scores[index], shown.contains(id))).collect())
                .zip(app().class(*id))?;
        Some(Series {
            name: format!("{} (area {area:.2})", class.name),
            colour: css(class.colour),
            is_dashed: index % 2 == 1,
            points,
        })
    };
    let series: Vec<Series> = survey.classes.iter().enumerate().filter_map(curve).collect();
    let x_marks = [0.0, 0.5, 1.0].map(|share: f32| (share, format!("{}%", 100.0 * share))).into();
    (!series.is_empty()).then(|| {
        view! {
            <h3>"ROC curves: images found, of those that show the class"</h3>
            {Chart {
                x_title: "wrongly found, of the others",
                x_marks,
                y_most: 1.0,
                series,
            }
                .view(None, None)}
        }
        .into_any()
    })
}

fn hit(&(id, score): &(ImageId, f32)) -> AnyView {
    let Some(header) = app().document.read_untracked().images.get(&id).map(|entry| entry.header.clone()) else {
        return ().into_any();
    };
    let square = textonic::imaging::Rect::middle_square(header.width, header.height);
    let name = app().title(id);
    let show = move || {
        actions::show_image(id);
        actions::show_tab(Tab::Label);
    };
    view! {
        <li>
            {widgets::tile_button(&name, thumbnails::thumbnail((id, square), Box::new(|_| ())), show)}
            <small>{format!("{score:.2}")}</small>
        </li>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let wanted = results().sought;
    let option = move |class: textonic::labels::Class| {
        let id = class.id;
        check(
            class.name,
            move || wanted.read().contains(&id),
            move |is_on| {
                wanted.try_update(|all| if is_on { all.insert(id) } else { all.remove(&id) });
            },
        )
    };
    let change = |change: &dyn Fn(&mut Thresholds)| {
        results().thresholds.update(change);
        pipeline::refresh();
        Ok(())
    };
    let set_probability = move |least: Option<f32>| {
        textonic::ensure!(least.is_none_or(|least| (0.0..=1.0).contains(&least)), "give a probability from 0 to 1");
        change(&|thresholds| thresholds.probability = least.unwrap_or(Thresholds::default().probability))
    };
    let set_region = move |size: Option<usize>| {
        change(&|thresholds| thresholds.region = size.unwrap_or(Thresholds::default().region))
    };
    let list = |(survey, wanted): (Option<Arc<Survey>>, HashSet<ClassId>)| {
        let Some(survey) = survey else { return hint("Searching…") };
        let wanted: Vec<ClassId> = survey.classes.iter().copied().filter(|class| wanted.contains(class)).collect();
        let all = ranked(&survey, &wanted);
        let found: Vec<_> = all.iter().copied().filter(|(_, score)| *score > 0.0).collect();
        let ending = format!(
            "-{}.csv",
            textonic::exchange::names::safe_part(&itertools::join(
                wanted.iter().map(|&class| app().class_name(class)),
                "-"
            ))
        );
        let download = move || {
            let rows = (1..)
                .zip(&all)
                .map(|(rank, (id, score)): (usize, _)| vec![rank.to_string(), app().title(*id), format!("{score:.4}")]);
            exports::download_table(
                &ending,
                [["rank", "image", "score"].map(String::from).to_vec()].into_iter().chain(rows),
            );
        };
        view! {
            {hint(
                if wanted.is_empty() {
                    "Tick the classes that an image must show.".into()
                } else {
                    format!("Found in {} of {}.", found.len(), widgets::counted(survey.images.len(), "image"))
                },
            )}
            {paged(
                14,
                found.len(),
                move |count| {
                    view! {
                        <ul class="review" data-testid="ranking">
                            {found.iter().take(count).map(hit).collect_view()}
                        </ul>
                    }
                        .into_any()
                },
            )}
            {(!wanted.is_empty())
                .then(|| view! { <div class="actions">{widgets::button("Download the ranking", download)}</div> })}
            {curves(&survey)}
        }
        .into_any()
    };
    card(
        "Search by content",
        view! {
            <div class="actions">{widgets::each(|| app().classes.get(), option)}</div>
            {switch(move || (results().survey.get(), wanted.get()), list)}
            {widgets::disclosure(
                "Thresholds",
                view! {
                    {number(
                        "Least probability",
                        "0.2",
                        || Some(results().thresholds.get().probability),
                        set_probability,
                    )}
                    {number(
                        "Regions larger than, in patches",
                        "4",
                        || Some(results().thresholds.get().region),
                        set_region,
                    )}
                }
                    .into_any(),
            )}
        }
        .into_any(),
    )
}
