//! `textonic evaluate`

use crate::args::EvaluateArgs;
use crate::dataset::Dataset;
use crate::output::{say, warn};
use crate::train::{Prepared, Warning};
use anyhow::Result;
use serde_json::{Value, json};
use std::path::Path;
use textonic::features::Purpose;
use textonic::labels::{Class, Label, find_or_add_class};
use textonic::learn::confusion::{Confusion, percent};
use textonic::learn::cross_validation;
use textonic::learn::evaluation::{self, Evaluation, EvaluationMethod};
use textonic::model::Model;
use textonic::train::near_duplicates::{self, NearDuplicates};
use textonic::train::{Effort, TrainingSpec};

pub fn run(args: &EvaluateArgs, weights: Option<&Path>) -> Result<()> {
    let dataset = crate::train::open(&args.training, false, weights)?;
    anyhow::ensure!(
        !dataset.document.settings.config.finds_defects,
        "this project finds defects; the page shows its figures, and predict gives each image's score"
    );
    let prepared = Prepared::extract(dataset, Purpose::Both);
    let training_spec = prepared.training_spec();
    anyhow::ensure!(
        training_spec.classes.len() > 1 || (args.test.is_some() && training_spec.config.unit.is_image()),
        "with one class there is nothing to mistake it for; label a second one"
    );
    let train = |spec: &TrainingSpec| spec.train(&prepared, Effort::Answers).map(|trained| trained.model);
    let (evaluation, warnings) = match (&args.test, prepared.dataset.document.test_split()) {
        (None, None) => (cross_validation::run(&training_spec, &prepared)?, Vec::new()),
        (None, Some(split)) => {
            let model = train(&split.training)?;
            (split.evaluate(&model, &prepared)?, prepared.warnings(&model, &split.truths))
        }
        (Some(data), _) => {
            let test = Dataset::open(data, &args.training.import, Some(&prepared.dataset))?;
            test_on(test, &train(&training_spec)?, &prepared)?
        }
    };
    for Warning { image, warning } in &warnings {
        warn(image, warning);
    }
    if args.json {
        println!("{:#}", as_json(&evaluation, &warnings))
    } else {
        print(&evaluation)
    }
    Ok(())
}

/// Tests a `model` of the `taught` images on another data set.
fn test_on(mut test: Dataset, model: &Model, taught: &Prepared) -> Result<(Evaluation, Vec<Warning>)> {
    let training_spec = taught.training_spec();
    if test.is_project() {
        adopt_classes(&mut test, &training_spec.classes);
    }
    test.document.settings.config = training_spec.config.clone();
    let mut repeated = 0;
    let mut shared = Vec::new();
    for trained_on in &training_spec.labelled_images {
        let id = taught.ids[trained_on.image];
        let truth = test.document.labels.get_mut(&id).filter(|_| model.config.unit.is_patch());
        if let Some(truth) = truth.filter(|truth| evaluation::lies_apart(&trained_on.layer, truth)) {
            *truth = truth.combine(&trained_on.layer, |truth, label| truth.filter(|_| label.is_none())).into();
            shared.push(id);
        } else if test.document.images.remove(&id).is_some() {
            repeated += 1;
        }
    }
    if repeated > 0 {
        say(format_args!("{repeated} test images are also training images, and are not counted."));
    }
    let test = Prepared::extract(test, Purpose::Testing);
    let own = test.training_spec();
    let mut evaluation = evaluation::test(model, &own.classes, &own.labelled_images, &test)?;
    let mut apart = own.labelled_images.clone();
    apart.retain(|image| !shared.contains(&test.ids[image.image]));
    if !shared.is_empty() {
        evaluation.method = EvaluationMethod::TestAreas { images: own.labelled_images.len(), shared: shared.len() };
    }
    evaluation.near_duplicates = near_duplicates::between((&apart, &test), (&training_spec.labelled_images, taught))?;
    Ok((evaluation, test.warnings(model, &own.labelled_images)))
}

/// Two projects number their classes apart, so they are matched by name. Ground truth goes before labels.
fn adopt_classes(test: &mut Dataset, known: &[Class]) {
    let document = &mut test.document;
    let mut classes = known.to_vec();
    document.whole_labels.retain(|id, _| !document.truths.contains_key(id));
    document.labels.append(&mut document.truths);
    document.painted = None;
    let ids: std::collections::BTreeMap<_, _> =
        document.classes.iter().map(|class| (class.id, find_or_add_class(&mut classes, &class.name))).collect();
    let records = document.relabel(|label| Some(Label { class: *ids.get(&label.class)?, ..label }));
    document.apply(&textonic::project::Edit::new("", records));
    document.classes = classes;
}

fn figures(confusion: &Confusion, classes: &[Class]) -> Value {
    let per_class = classes.iter().enumerate().map(|(index, class)| {
        json!({
            "id": class.id, "name": class.name, "count": confusion.actual(index),
            "recall": confusion.recall(index), "precision": confusion.precision(index), "iou": confusion.iou(index),
        })
    });
    json!({
        "accuracy": confusion.accuracy(),
        "balanced_accuracy": confusion.balanced_accuracy(),
        "mean_iou": confusion.mean_iou(),
        "count": confusion.total(),
        "classes": per_class.collect::<Vec<_>>(),
        "confusion": confusion.rows().collect::<Vec<_>>(),
    })
}

fn as_json(evaluation: &Evaluation, warnings: &[Warning]) -> Value {
    let mut value = figures(&evaluation.direct, &evaluation.classes);
    value["method"] = evaluation.description().into();
    let NearDuplicates { grouped, ungrouped } = evaluation.near_duplicates;
    value["near_duplicates"] = json!({ "grouped": grouped, "ungrouped": ungrouped });
    value["warnings"] = json!(warnings);
    value["unit"] = evaluation.unit().into();
    value["local_accuracy"] = json!(evaluation.stages.map(|[local, _]| local));
    value["context_accuracy"] = json!(evaluation.stages.map(|[_, context]| context));
    value["agreement"] =
        json!((evaluation.by_cluster.total() > 0).then(|| figures(&evaluation.by_cluster, &evaluation.classes)));
    value
}

fn print(evaluation: &Evaluation) {
    println!("{}", evaluation.description());
    let kinds = [("Accuracy", &evaluation.direct), ("Agreement with your labels", &evaluation.by_cluster)];
    for (title, confusion) in kinds.into_iter().filter(|(_, confusion)| confusion.total() > 0) {
        let overall = percent(confusion.accuracy());
        let balanced = percent(confusion.balanced_accuracy());
        println!("\n{title}: {overall} of {} {}, balanced {balanced}\n", confusion.total(), evaluation.unit());
        let width = evaluation.classes.iter().map(|class| class.name.chars().count()).fold("class".len(), usize::max);
        println!(
            "{:width$} {:>10} {:>8} {:>9} {:>8}  most often taken for",
            "class", "count", "recall", "precision", "IoU"
        );
        for (index, class) in evaluation.classes.iter().enumerate() {
            let [recall, precision, iou] =
                [confusion.recall(index), confusion.precision(index), confusion.iou(index)].map(percent);
            let rival = confusion.main_rival(index).map_or("", |rival| &evaluation.classes[rival].name);
            println!(
                "{:width$} {:>10} {recall:>8} {precision:>9} {iou:>8}  {rival}",
                class.name,
                confusion.actual(index)
            );
        }
    }
    if let Some([local, context]) = evaluation.stages {
        println!("\nPatch by patch {}, with context {}", percent(Some(local)), percent(Some(context)));
    }
}
