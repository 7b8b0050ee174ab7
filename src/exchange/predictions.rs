//! The rows of `predictions.csv`, the same from the command and from the page.

use crate::features::FeatureConfig;
use crate::labels::{Class, Unit};
use crate::model::{Answer, Model, Report};

const ERROR: &str = "error";
const WARNING: &str = "warning";

fn has_warnings(config: &FeatureConfig) -> bool {
    config.range.is_some() || !config.channels.are_plain()
}

/// The image, then the verdict on a whole image or each class's share of a mask, then the page and any error.
/// A model with an intensity range or with channels has a last column for warnings about those.
pub fn header(config: &FeatureConfig, classes: &[Class]) -> Vec<String> {
    const IMAGE: &str = "image";
    const PAGE: &str = "page";
    let class_column = |class: &Class| match class.name.as_str() {
        IMAGE | PAGE | ERROR => format!("{} (class)", class.name),
        WARNING if has_warnings(config) => format!("{WARNING} (class)"),
        _ => class.name.clone(),
    };
    let mut header = vec![IMAGE.to_owned()];
    match config.unit {
        _ if config.finds_defects => {
            header.extend(["label", "score", "flaws", "flaw_pixels", "kind"].map(String::from))
        }
        Unit::Image => header.extend(["label", "confidence", "unknown"].map(String::from)),
        Unit::Patch(_) => header.extend(classes.iter().map(class_column)),
    }
    header.extend([PAGE, ERROR].map(String::from));
    header.extend(has_warnings(config).then(|| WARNING.into()));
    header
}

/// `page` counts from 0, and is given only where the file has several.
pub fn row(model: &Model, image: &str, page: Option<usize>, report: &Report) -> Vec<String> {
    let mut row = vec![image.to_owned()];
    match &report.answer {
        Answer::Class(verdict) => {
            let name = model.classes[verdict.class].name.clone();
            row.extend([name, format!("{:.4}", verdict.confidence), u8::from(verdict.unknown).to_string()]);
        }
        Answer::Inspection(inspection) => row.extend([
            inspection.label().into(),
            format!("{:.4}", inspection.score),
            inspection.flaws.len().to_string(),
            inspection.flaws.iter().map(|flaw| flaw.pixels).sum::<u64>().to_string(),
            inspection.kind(&model.classes).unwrap_or_default().into(),
        ]),
        Answer::Mask(_) => row.extend(report.areas.shares().map(|share| format!("{share:.6}"))),
    }
    let no_error = String::new();
    row.extend([page.map_or(String::new(), |page| (page + 1).to_string()), no_error]);
    row.extend(has_warnings(&model.config).then(|| report.warning.clone().unwrap_or_default()));
    row
}

/// The row of an image that gave no answer: its name, the cause, and nothing else.
pub fn failed_row(header: &[String], image: &str, cause: &str) -> Vec<String> {
    let cell = |column: &String| if column == ERROR { cause.to_owned() } else { String::new() };
    [image.to_owned()].into_iter().chain(header[1..].iter().map(cell)).collect()
}
