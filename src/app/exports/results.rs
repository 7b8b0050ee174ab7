//! Masks, predictions, labels and sorted images.

use super::rendering::{Maker, Rendition, Sitter, own_sitters, render};
use super::{download_table, download_zip, spreadsheet};
use crate::pipeline::library::{self, Library};
use crate::pipeline::models::{self, TrainedModel};
use crate::platform::activity::{self, Task};
use crate::platform::blobs::Attachments;
use crate::platform::pool;
use crate::state::app;
use leptos::prelude::*;
use std::collections::HashSet;
use textonic::exchange::legend::{LEGEND_NAME, write_legend};
use textonic::exchange::{names, predictions};
use textonic::jobs::exporting::{Coco, Product};
use textonic::labels::{Class, IGNORED, Origin};
use textonic::learn::ranking::Thresholds;
use textonic::{Result, ensure};

fn prediction_rows(model: &TrainedModel, renditions: &[Rendition]) -> Vec<Vec<String>> {
    let header = predictions::header(&model.facts.config, &model.facts.classes);
    let row = |(sitter, result, _): &Rendition| {
        result.as_ref().map_or_else(
            |error| predictions::failed_row(&header, &sitter.entry.name, &error.0),
            |done| done.row.clone(),
        )
    };
    [header.clone()].into_iter().chain(renditions.iter().map(row)).collect()
}

async fn download_masks(
    task: Task,
    renditions: Vec<Rendition>,
    classes: &[Class],
    mut texts: Vec<(String, String)>,
) -> Result<()> {
    let legend = classes.iter().map(|class| vec![class.id.to_string(), class.name.clone(), class.hex()]);
    let legend = spreadsheet([["id", "name", "colour"].map(String::from).to_vec()].into_iter().chain(legend));
    texts.extend([(LEGEND_NAME.into(), write_legend(classes)), ("legend.csv".into(), legend)]);
    let mut files = Vec::new();
    let mut annotated = Vec::new();
    for (done, pack) in renditions.into_iter().filter_map(|(_, result, pack)| Some((result.ok()?, pack))) {
        files.extend(done.files.into_iter().map(|(path, span)| (path, pack.at(span))));
        annotated.extend(done.annotated);
    }
    if !annotated.is_empty() {
        files.push((
            "coco.json".into(),
            pool::run(Coco { images: annotated, classes: classes.to_vec() }, Attachments::default(), None).await?.1,
        ));
    }
    download_zip(task, "-masks.zip", texts, files).await
}

/// The model's results for the sitters: a zip with masks, or with no products just the table.
pub async fn download_results(
    task: Task,
    model: &TrainedModel,
    library: Option<&Library>,
    sitters: Vec<Sitter>,
    products: &[Product],
) -> Result<()> {
    let renditions = render(task, sitters, Maker::Model(model, library), products, Thresholds::default()).await?;
    let rows = prediction_rows(model, &renditions);
    if products.is_empty() {
        download_table("-predictions.csv", rows);
        return Ok(());
    }
    download_masks(task, renditions, &model.facts.classes, vec![("predictions.csv".into(), spreadsheet(rows))]).await
}

pub fn masks(products: Vec<Product>, of_labels: bool) {
    activity::start("Exporting masks", async move |task| {
        if !of_labels {
            let model = models::finished().await?;
            return download_results(task, &model, Some(&*library::ready()?), own_sitters()?, &products).await;
        }
        let labelled = own_sitters()?
            .into_iter()
            .filter(|one| app().document.read_untracked().labels.contains_key(&one.id))
            .collect::<Vec<_>>();
        ensure!(!labelled.is_empty(), "nothing is labelled yet");
        let renditions = render(task, labelled, Maker::Labels, &products, Thresholds::default()).await?;
        download_masks(task, renditions, &app().classes.get_untracked(), Vec::new()).await
    });
}

pub fn predictions() {
    masks(Vec::new(), false);
}

/// Each whole image with its label, leaving out suggestions and what is ignored.
fn labelled_sitters(library: &Library) -> Result<Vec<(Sitter, usize, Option<u16>)>> {
    let labels = app().labels.read_untracked();
    let with_label = |sitter: Sitter| {
        let image = library.index(sitter.id)?;
        let class = labels[image].filter(|label| label.origin != Origin::Suggested).map(|label| label.class);
        (class != Some(IGNORED)).then_some((sitter, image, class))
    };
    Ok(own_sitters()?.into_iter().filter_map(with_label).collect())
}

pub fn labels() {
    activity::start("Exporting labels", async |_| {
        let row = |(one, _, class): (Sitter, usize, Option<u16>)| {
            Some(vec![one.entry.title(one.id), app().class_name(class?), one.entry.group.unwrap_or_default()])
        };
        let rows: Vec<_> = labelled_sitters(&*library::ready()?)?.into_iter().filter_map(row).collect();
        ensure!(!rows.is_empty(), "nothing is labelled yet");
        download_table("-labels.csv", [["image", "label", "group"].map(String::from).to_vec()].into_iter().chain(rows));
        Ok(())
    });
}

pub fn sorted_images() {
    activity::start("Sorting images", async |task| {
        let model = models::finished().await?;
        let library = library::ready()?;
        let predicted = if model.tells_apart() { models::predict(task, &library, &model).await? } else { Vec::new() };
        ensure!(library::ready()?.key == library.key, "the images changed meanwhile");
        let classes = app().classes.get_untracked();
        let folders =
            names::distinct(classes.iter().map(|class| names::safe_part(&class.name)).chain(["unlabelled".into()]));
        let mut sitters = Vec::new();
        let mut seen = HashSet::new();
        for (sitter, image, class) in labelled_sitters(&library)? {
            let class = class.or_else(|| Some(predicted.get(image)?.class));
            let folder = &folders[classes.iter().position(|known| Some(known.id) == class).unwrap_or(classes.len())];
            let name = names::safe_part(names::file_name(&sitter.entry.name));
            let stem = names::without_extension(&name);
            sitters.extend(
                seen.insert((folder, sitter.id.file))
                    .then(|| (format!("{folder}/{stem}"), name[stem.len()..].to_owned(), sitter.file)),
            );
        }
        let stems = names::distinct(sitters.iter().map(|(stem, ..)| stem.clone()));
        let files = stems.into_iter().zip(sitters).map(|(stem, (_, ending, file))| (stem + &ending, file)).collect();
        download_zip(task, "-sorted.zip", Vec::new(), files).await
    });
}
