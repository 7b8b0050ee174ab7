//! Each class over all images: its area, its share with the spread of that, and the share corrected by the spot check.

use super::area_rows::{AreaRow, Grouping, share, spread};
use super::measurements::Measurements;
use super::units::{Units, decimals_for};
use crate::platform::words::{counted, decimal};
use crate::project::OpenProject;
use crate::widgets::{cells, class_tag, table};
use itertools::{Itertools, izip};
use leptos::prelude::*;
use textonic::learn::confusion::percent;
use textonic::measure::shares::{self, CheckedPoint, CorrectedShare, Spread};
use textonic::project::CheckedSample;

/// Areas are shown to about this share of the largest.
const AREA_PRECISION: f64 = 1e-3;

pub fn share_text(share: Option<f64>) -> String {
    percent(share.map(|share| share as f32))
}

/// Such as "41.2 ± 3.0%".
pub fn spread_text(spread: Option<Spread>) -> String {
    match spread {
        Some(Spread { mean, deviation: Some(deviation) }) => format!("{:.1} ± {:.1}%", 100.0 * mean, 100.0 * deviation),
        _ => share_text(spread.map(|spread| spread.mean)),
    }
}

/// For a column whose largest area is `largest`.
pub fn area_text(area: f64, largest: f64, units: Units) -> String {
    decimal(area, if units.are_pixels() { 0 } else { decimals_for(largest * AREA_PRECISION) })
}

/// The corrected share of each class, and the number of answers that they rest on.
pub fn corrected(
    project: OpenProject,
    measurements: &Measurements,
    units: Units,
) -> Option<(Vec<CorrectedShare>, usize)> {
    let classes = &measurements.inputs.survey.classes;
    let place = |id: u16| classes.iter().position(|&class| class == id);
    let point = |&(answer, id): &(CheckedSample, u8)| {
        let image = measurements.image(measurements.position(answer.image)?);
        // Every patch was as likely to be drawn, whatever its size.
        let patches =
            project.document.content.read_untracked().layout(&project.document.image(answer.image)?).grid.count();
        let weight = image.geometry.area.pixels() as f64 / patches as f64 * units.areas(image).iter().sum::<f64>()
            / image.surveyed.areas.counted as f64;
        Some(CheckedPoint { mapped: place(id.into())?, actual: place(answer.class)?, weight })
    };
    let points = measurements.checked.iter().filter_map(point).collect_vec();
    let mut mapped = vec![0.0; classes.len()];
    let mut known = vec![0.0; classes.len()];
    for image in measurements.images() {
        let counts = image.surveyed.areas.pixels.iter().zip(&image.surveyed.labelled_pixels);
        for (mapped, known, area, (&pixels, &labelled)) in izip!(&mut mapped, &mut known, units.areas(image), counts) {
            let labelled = area * labelled as f64 / pixels.max(1) as f64;
            *known += labelled;
            *mapped += area - labelled;
        }
    }
    (!points.is_empty()).then(|| (shares::corrected(&mapped, &known, &points), points.len()))
}

/// What the corrected shares are, in a sentence.
pub fn correction_in_words(answers: usize) -> String {
    format!(
        "The corrected shares allow for the classifier's errors, by the {} of the spot check and the estimator of \
         Olofsson et al. (2014). Their 95% intervals are those of that sample, and not of the choice of images.",
        counted(answers, "answer")
    )
}

/// With a row for each class, so that none is cut off.
pub fn view(project: OpenProject, measurements: &Measurements, units: Units, all: &AreaRow) -> AnyView {
    let groupings = Grouping::useful(project).into_iter().map(|own| (own, own.rows(project, measurements, units)));
    let groupings = groupings.filter(|(_, rows)| rows.len() > 1).collect_vec();
    let corrected = corrected(project, measurements, units).map(|(shares, _)| shares);
    let area = |area: f64| area_text(area, all.total(), units);

    let mut head = vec!["Class".into(), format!("Area ({})", units.area), "Share".into()];
    head.extend(groupings.iter().map(|(own, rows)| format!("Mean ± SD of {}", counted(rows.len(), &own.to_string()))));
    if corrected.is_some() {
        head.extend(["Corrected share".into(), "95% interval".into(), format!("Corrected area ({})", units.area)]);
    }
    let mut rows = Vec::new();
    for (place, class) in measurements.classes(project).iter().enumerate() {
        let mut texts = vec![area(all.areas[place]), share_text(share(&all.areas, place))];
        for (_, rows) in &groupings {
            texts.push(spread_text(Spread::of(&rows.iter().filter_map(|row| mean_share(row, place)).collect_vec())));
        }
        if let Some(CorrectedShare { share, low, high, .. }) = corrected.as_ref().map(|shares| shares[place]) {
            let interval = format!("{:.1} to {:.1}%", 100.0 * low, 100.0 * high);
            texts.extend([share_text(Some(share)), interval, area(share * all.total())]);
        }
        rows.push([class_tag(class)].into_iter().chain(cells(texts)).collect());
    }
    let total = ["Total".into(), area(all.total()), share_text(Some(1.0))];
    rows.push(cells(total.into_iter().pad_using(head.len(), |_| String::new())));
    view! { <div class="totals">{table("Areas of the classes", cells(head), rows)}</div> }.into_any()
}

/// Over the row's images.
pub fn mean_share(row: &AreaRow, class: usize) -> Option<f64> {
    spread(row.parts.iter(), class).map(|spread| spread.mean)
}
