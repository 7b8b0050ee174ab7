//! How the figures were come by, as a paragraph for a paper's methods.

use super::measurements::Measurements;
use super::totals;
use super::units::{Units, sizes_in_words};
use crate::platform::words::{counted, grouped, listed};
use crate::project::OpenProject;
use crate::stages::training::TrainedModel;
use leptos::prelude::*;
use textonic::features::Scale;
use textonic::labels::Class;
use textonic::learn::confusion::percent;
use textonic::learn::evaluation::Evaluation;
use textonic::model::Detail;

fn names<'a>(classes: impl IntoIterator<Item = &'a Class>) -> String {
    listed(classes.into_iter().map(|class| class.name.clone()).collect())
}

fn segmentation(project: OpenProject, model: &TrainedModel, measurements: &Measurements) -> Vec<String> {
    let facts = &model.facts;
    let config = &facts.config;
    let document = project.document.content.read_untracked();
    let images = counted(measurements.images().len(), "image");
    let version = env!("CARGO_PKG_VERSION");
    let classes = names(&measurements.classes(project));
    let scale = match config.scale {
        Scale::Fit(side) => format!("with the long side of each image scaled to {side} pixels"),
        Scale::Native => "at the images' own resolution".into(),
    };
    let network =
        if config.uses_network() { ", which include those of the pretrained network DINOv2-small" } else { "" };
    let patch = config.unit.patch_side().unwrap_or(0);
    let classifier =
        facts.classifier.as_deref().and_then(|title| title.split(" (").next()).unwrap_or_default().to_ascii_lowercase();
    let taught =
        document.included().filter(|(id, _)| document.layer(*id).is_some_and(|layer| layer.is_taught())).count();
    let teaching = match document.active_painting() {
        Some(painting) if !painting.is_superseded => "labelled node by node".into(),
        _ => format!("trained on labels in {}", counted(taught, "image")),
    };
    let detail = match document.settings.training.detail {
        Detail::Pixels if facts.has_pixel_stage => {
            "A neural network on multiscale filter responses then classified each pixel."
        }
        Detail::Pixels => "The result was smoothed by a conditional random field, and refined along the images' edges.",
        Detail::Context => "The result was smoothed by a conditional random field.",
        Detail::Patches => "Each patch was given its likeliest class.",
        Detail::Discs => "Each place was classified by the features of a disc around it.",
    };
    let mut sentences = vec![
        format!("Textonic {version} was used to segment {images} into the classes {classes}."),
        format!(
            "Patches of {patch} × {patch} pixels, {scale}, were described by the texture features “{}”{network}.",
            config.spec()
        ),
        format!("Their classifier ({classifier}) was {teaching}."),
        detail.into(),
    ];
    if config.crop != Default::default() {
        let [left, top, right, bottom] = config.crop.0;
        sentences.push(format!(
            "Margins of {left}, {top}, {right} and {bottom} pixels (left, top, right, bottom) were left out."
        ));
    }
    let tuned = measurements.classes(project).into_iter().filter(|class| class.sensitivity != 0);
    sentences
        .extend(tuned.map(|class| format!("The sensitivity for {} was set to {:+}.", class.name, class.sensitivity)));
    if measurements.images().any(|image| image.surveyed.labelled_pixels.iter().any(|&pixels| pixels > 0)) {
        sentences.push("Pixels that were labelled directly kept their labels.".into());
    }
    sentences
}

fn accuracy(evaluation: &Evaluation) -> String {
    let is_direct = evaluation.has_enough_direct();
    let confusion = if is_direct { &evaluation.direct } else { &evaluation.by_cluster };
    let measure = if is_direct { "The accuracy" } else { "The agreement with labels given by the cluster" };
    format!(
        "{measure} was {} on {} held-out pixels, and the mean intersection over union {}. {}",
        percent(confusion.accuracy()),
        grouped(confusion.total()),
        percent(confusion.mean_iou()),
        evaluation.description()
    )
}

fn objects(project: OpenProject, measurements: &Measurements) -> Vec<String> {
    let settings = &measurements.inputs.settings;
    let chosen = measurements.chosen_classes(project);
    if chosen.is_empty() {
        return Vec::new();
    }
    let thin: Vec<&Class> = chosen.iter().filter(|class| settings.thin.contains(&class.id)).collect();
    let sentences = [
        Some(format!("Objects of {} were found as 8-connected components.", names(&chosen))),
        settings.fills_holes.then(|| "Their holes were filled.".into()),
        (settings.splits_touching && thin.len() < chosen.len())
            .then(|| "Touching objects were split by a watershed of the distance transform.".into()),
        (settings.min_pixels > 1)
            .then(|| format!("Objects of fewer than {} pixels were left out.", settings.min_pixels)),
        settings.skips_edge.then(|| "Objects that touch the edge of an image were left out.".into()),
        (!thin.is_empty()).then(|| {
            format!("Lengths of {} were measured along the skeleton, and widths as area over length.", names(thin))
        }),
        Some("Diameters are those of the circle of equal area, and percentiles are by number.".into()),
    ];
    sentences.into_iter().flatten().collect()
}

pub fn paragraph(
    project: OpenProject,
    model: &TrainedModel,
    measurements: &Measurements,
    units: Units,
    evaluation: Option<&Evaluation>,
) -> String {
    let mut sentences = segmentation(project, model, measurements);
    sentences.extend(evaluation.map(accuracy));
    sentences.push(match units.are_pixels() {
        true => "Sizes are given in pixels.".into(),
        false => format!("The scale was {}.", sizes_in_words(measurements.inputs.geometries.iter())),
    });
    sentences.extend(objects(project, measurements));
    if let Some((_, answers)) = totals::corrected(project, measurements, units) {
        sentences.push(format!(
            "Area shares were corrected for classification errors by a blind check of {} (Olofsson et al. 2014, Remote \
             Sensing of Environment 148, 42–57).",
            counted(answers, "random place")
        ));
    }
    sentences.join(" ")
}
