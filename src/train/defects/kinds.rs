//! Teaches a detector's model the kinds of its flaws.

use crate::Result;
use crate::classify::{Classifier, Examples, Options};
use crate::labels::{Class, ClassId, IGNORED, Layer, Origin};
use crate::math::{self, Matrix, Random};
use crate::model::{Flaw, Inspection, Model};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The classifier holds them, and they are a fifth of what a model may weigh.
const MAX_EXAMPLES: usize = 320;

#[derive(Clone, Serialize, Deserialize)]
pub struct NamedFlaw {
    pub row: Vec<f32>,
    pub kind: ClassId,
    /// Its image.
    pub group: u32,
}

/// The kind that an image's labels give each of its flaws, which are the worst first.
///
/// A name that was given on the map goes to the smallest flaw around it. Any other label, such as that of a folder,
/// says what the worst flaw is, unless `is_kind` refuses its class.
pub fn named_kinds(flaws: &[Flaw], layer: &Layer, is_kind: impl Fn(ClassId) -> bool) -> Vec<Option<ClassId>> {
    let mut kinds = vec![None; flaws.len()];
    let labels = layer.rects().filter(|(_, label)| label.class != IGNORED && is_kind(label.class));
    for (rect, label) in labels.sorted_by_key(|(_, label)| label.origin == Origin::Cluster) {
        let named = if label.origin == Origin::Cluster {
            let around = flaws.iter().positions(|flaw| flaw.rect.intersection(rect).is_some());
            around.min_by_key(|&flaw| flaws[flaw].rect.pixels())
        } else {
            flaws.first().and_then(|worst| worst.rect.intersection(rect)).map(|_| 0)
        };
        if let Some(flaw) = named {
            kinds[flaw] = Some(label.class);
        }
    }
    kinds
}

/// The classes and the classifier of a model that knows no kinds.
pub(super) fn none(dims: usize) -> Result<(Vec<Class>, Classifier)> {
    let classifier = Classifier::fit(&Examples::new(Matrix::zeros((1, dims)), vec![0]), &Options::default())?;
    Ok((Inspection::mask_classes().split_off(1), classifier))
}

/// One kind alone has nothing to be told from, and leaves the model as it is.
pub fn with_kinds(model: Model, flaws: &[NamedFlaw], classes: &[Class]) -> Result<Model> {
    let kinds = classes.iter().filter(|class| flaws.iter().any(|flaw| flaw.kind == class.id)).cloned().collect_vec();
    if kinds.len() < 2 {
        return Ok(model);
    }
    let index =
        |flaw: &NamedFlaw| kinds.iter().position(|kind| kind.id == flaw.kind).expect("a kind is a class") as u16;
    let rows = math::matrix(flaws.iter().flat_map(|flaw| flaw.row.iter().copied()).collect(), flaws[0].row.len());
    let groups = flaws.iter().map(|flaw| flaw.group).collect();
    let examples = Examples { groups, ..Examples::new(rows, flaws.iter().map(index).collect()) };
    let classifier = Classifier::fit(&examples.capped(MAX_EXAMPLES, &mut Random::new(0)), &Options::default())?;
    Ok(Model { classes: kinds, classifier, ..model })
}
