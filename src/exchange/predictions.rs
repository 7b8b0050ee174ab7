//! The rows of `predictions.csv`, the same from the command and from the page.

use crate::features::FeatureConfig;
use crate::imaging::mask;
use crate::labels::{Class, Unit};
use crate::model::{Answer, Model};

pub fn header(config: &FeatureConfig, classes: &[Class]) -> Vec<String> {
    const OWN: [&str; 3] = ["image", "page", "error"];
    let column = |name: &String| if OWN.contains(&name.as_str()) { format!("{name} (class)") } else { name.clone() };
    let figures = match config.unit {
        Unit::Image => ["label", "confidence", "unknown"].map(String::from).to_vec(),
        Unit::Patch(_) => classes.iter().map(|class| column(&class.name)).collect(),
    };
    [vec![OWN[0].into()], figures, vec![OWN[1].into(), OWN[2].into()]].concat()
}

/// `page` counts from 0, and is given only where the file has several.
pub fn row(model: &Model, image: &str, page: Option<usize>, answer: &Answer) -> Vec<String> {
    let figures = match answer {
        Answer::Class(verdict) => {
            vec![
                model.classes[verdict.class].name.clone(),
                format!("{:.4}", verdict.confidence),
                u8::from(verdict.unknown).to_string(),
            ]
        }
        Answer::Mask(mask) => {
            let areas = mask::areas(mask);
            let total = areas[..mask::UNLABELLED.into()].iter().sum::<u64>().max(1) as f64;
            model.classes.iter().map(|class| format!("{:.6}", areas[usize::from(class.id)] as f64 / total)).collect()
        }
    };
    [vec![image.into()], figures, vec![page.map_or(String::new(), |page| (page + 1).to_string()), String::new()]]
        .concat()
}

pub fn failed_row(header: &[String], image: &str, cause: &str) -> Vec<String> {
    [vec![image.into()], vec![String::new(); header.len() - 2], vec![cause.into()]].concat()
}
