//! The rows of `predictions.csv`, the same from the command and from the page.

use crate::features::FeatureConfig;
use crate::labels::{Areas, Class, Unit};
use crate::model::{Answer, Model};

/// The image, then the verdict on a whole image or each class's share of a mask, then the page and any error.
pub fn header(config: &FeatureConfig, classes: &[Class]) -> Vec<String> {
    const IMAGE: &str = "image";
    const PAGE: &str = "page";
    const ERROR: &str = "error";
    let class_column = |class: &Class| match class.name.as_str() {
        IMAGE | PAGE | ERROR => format!("{} (class)", class.name),
        _ => class.name.clone(),
    };
    let mut header = vec![IMAGE.to_owned()];
    match config.unit {
        Unit::Image => header.extend(["label", "confidence", "unknown"].map(String::from)),
        Unit::Patch(_) => header.extend(classes.iter().map(class_column)),
    }
    header.extend([PAGE, ERROR].map(String::from));
    header
}

/// The row of a model's own answer. `page` counts from 0, and is given only where the file has several.
pub fn row(model: &Model, image: &str, page: Option<usize>, answer: &Answer) -> Vec<String> {
    match answer {
        Answer::Class(verdict) => {
            let name = model.classes[verdict.class].name.clone();
            row_of(image, page, [name, format!("{:.4}", verdict.confidence), u8::from(verdict.unknown).to_string()])
        }
        Answer::Mask(mask) => row_of_shares(image, page, &model.areas(mask)),
    }
}

pub fn row_of_shares(image: &str, page: Option<usize>, areas: &Areas) -> Vec<String> {
    row_of(image, page, areas.shares().map(|share| format!("{share:.6}")))
}

fn row_of(image: &str, page: Option<usize>, cells: impl IntoIterator<Item = String>) -> Vec<String> {
    let page = page.map_or(String::new(), |page| (page + 1).to_string());
    let no_error = String::new();
    [image.to_owned()].into_iter().chain(cells).chain([page, no_error]).collect()
}

/// The row of an image that gave no answer: its name first, the cause last, and nothing between.
pub fn failed_row(header: &[String], image: &str, cause: &str) -> Vec<String> {
    let mut row = vec![image.to_owned()];
    row.resize(header.len() - 1, String::new());
    row.push(cause.to_owned());
    row
}
