//! What a model made of images that are in no project, on the screen.

use crate::draw::geometry::{Area, Transform};
use crate::draw::pen::Scaling;
use crate::draw::surface::Surface;
use crate::exports::results::Results;
use crate::platform::blobs::Slice;
use crate::platform::browser;
use crate::platform::tasks::SILENT;
use crate::platform::words::counted;
use crate::project::use_project;
use crate::widgets::{cells, class_tag, nothing, paged, prediction_cells, stacked_bar, table};
use itertools::Itertools;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::exchange::names::file_name;
use textonic::jobs::exporting::{Finding, Rendered};
use textonic::labels::Class;
use textonic::learn::confusion::percent;
use web_sys::ImageBitmap;

const PAGE: usize = 20;
/// So many of a mask's classes are named beside its bar.
const MAX_NAMED: usize = 4;

fn picture(jpeg: Slice) -> AnyView {
    let bitmap = RwSignal::new(None::<ImageBitmap>);
    use_project().tasks.start(SILENT, async move |_| {
        let decoding = window().create_image_bitmap_with_blob(&jpeg.to_blob()).map_err(browser::js_error)?;
        bitmap.try_set(Some(browser::resolve(decoding).await?));
        Ok(())
    });
    let surface = Surface::new();
    surface.draw(move |pen| {
        if let Some(bitmap) = bitmap.get() {
            let whole = Area::of_size([bitmap.width(), bitmap.height()].map(f64::from));
            pen.picture(&bitmap, Transform::fitting(whole, pen.size, 0.0).area(whole), Scaling::Smooth);
        }
    });
    view! { <canvas aria-hidden="true" node_ref=surface.node></canvas> }.into_any()
}

fn answer(done: &Rendered, classes: &[Class]) -> AnyView {
    let answer = match &done.finding {
        Some(Finding::Class(prediction)) => {
            let class = classes.iter().find(|class| class.id == prediction.class);
            let (answer, detail) = class.map(|class| prediction_cells(*prediction, class)).unzip();
            view! { <p>{answer}<span>{detail}</span></p> }.into_any()
        }
        &Some(Finding::Part { score, flaws }) => {
            let fails = score > 1.0;
            let verdict = format!("{} {score:.2}", if fails { "Fail" } else { "Pass" });
            view! {
                <p>
                    <strong class:fault=fails>{verdict}</strong>
                    {fails.then(|| counted(flaws, "flaw"))}
                </p>
            }
            .into_any()
        }
        None => {
            let shares = classes.iter().zip(done.areas.shares()).filter(|&(_, share)| share > 0.0);
            let largest = shares.sorted_by(|(_, a), (_, b)| b.total_cmp(a)).take(MAX_NAMED);
            let named =
                largest.map(|(class, share)| view! { <span>{class_tag(class)}" "{percent(Some(share as f32))}</span> });
            view! {
                {stacked_bar(classes, done.areas.shares())}
                <p>{named.collect_view()}</p>
            }
            .into_any()
        }
    };
    let warning =
        done.warning.as_ref().map(|warning| view! { <small class="fault">{format!("In doubt: {warning}.")}</small> });
    view! {
        {answer}
        {warning}
    }
    .into_any()
}

/// The files that failed come first.
pub fn view(results: Arc<Results>) -> AnyView {
    let order = (0..results.rows.len()).sorted_by_key(|&index| results.rows[index].outcome.is_ok()).collect_vec();
    let count = order.len();
    let row = move |&index: &usize| {
        let own = &results.rows[index];
        let (picture, answer) = match &own.outcome {
            Ok((done, pack)) => (
                done.picture.clone().map_or_else(nothing, |span| picture(pack.at(span))),
                answer(done, &results.classes),
            ),
            Err(error) => (nothing(), view! { <p class="fault">{format!("Failed: {error}.")}</p> }.into_any()),
        };
        let name = view! {
            <span class="named">
                <span class="picture">{picture}</span>
                <span title=own.title.clone()>{file_name(&own.title).to_owned()}</span>
            </span>
        };
        vec![name.into_any(), answer]
    };
    let rows = move |shown| table("Results", cells(["Image", "Result"]), order.iter().take(shown).map(&row).collect());
    view! { <div class="applied">{paged(PAGE, count, rows)}</div> }.into_any()
}
