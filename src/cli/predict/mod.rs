//! `textonic predict`

mod files;
mod journal;
mod memory;

use crate::args::{ObjectArgs, PredictArgs};
use crate::inputs::{self, Input};
use crate::output::{complain, write_atomically, write_file};
use crate::stems::output_stems;
use anyhow::{Context, Result, ensure};
use files::{MASKS, OBJECT_ROWS, PROBABILITIES, Predictor, SCORES};
use itertools::Itertools;
use journal::{Done, JOURNAL, Journal};
use std::io::Write;
use std::path::{Path, PathBuf};
use textonic::exchange::{legend, measurements, predictions, table};
use textonic::labels::{Class, ClassId, find_class};
use textonic::measure::ObjectSettings;
use textonic::model::Model;
use textonic::project::FileId;

const TABLE: &str = "predictions.csv";

pub fn run(args: &PredictArgs, weights: Option<&Path>) -> Result<()> {
    let bytes = inputs::read(&args.model)?;
    let model = Model::from_bytes(&bytes).with_context(|| args.model.display().to_string())?;
    check_products(args, &model)?;
    let classes = &model.mask_classes();
    let predictor = Predictor { model: &model, classes, objects: object_settings(&args.finding, classes)?, args };
    let masks = args.output.join(MASKS);
    let mut inputs = inputs::expand(&args.inputs, Some(&masks))?;
    let own_pictures = if model.config.finds_defects { SCORES } else { PROBABILITIES };
    if let Ok(folder) = args.output.join(own_pictures).canonicalize() {
        inputs.retain(|input| !input.path.canonicalize().is_ok_and(|path| path.starts_with(&folder)));
    }
    keep_subfolders(&mut inputs, args.root.as_deref())?;
    let stems = output_stems(&inputs, args.root.as_deref().filter(|_| model.config.unit.is_patch()));
    ensure!(
        model.config.unit.is_image() || !holds_foreign_masks(&args.output),
        "{} holds masks that are no predictions, and they would be overwritten; choose another output folder",
        masks.display()
    );
    crate::weights::load_for(&model.config, weights)?;
    let products = (args.objects, args.outlines, args.probabilities, args.pixel_size, &predictor.objects);
    let journal = Journal::open(&args.output, format!("{} {products:?}", FileId::of(&bytes)))?;
    let header = predictions::header(&model.config, &model.classes);
    let classify = |&(input, stem): &(&Input, &String)| {
        journal.recall_or(input, stem, || predictor.classify(input, stem)).unwrap_or_else(|error| {
            complain(format_args!("{error:#}"));
            let row = predictions::failed_row(&header, &input.path.to_string_lossy(), &error.root_cause().to_string());
            Done { rows: vec![row], ..Done::default() }
        })
    };
    let jobs: Vec<(&Input, &String)> = inputs.iter().zip(&stems).collect();
    let results = inputs::in_batches(inputs::RESULTS_PER_CORE, "Classifying", &jobs, |batch| {
        let open = batch.iter().filter(|(input, stem)| !journal.has(input, stem)).map(|&(input, _)| input);
        memory::map_within_budget(batch, memory::peak_bytes(&predictor, &open.collect_vec()), classify)
    });
    let mut areas = table::csv([measurements::areas_header()]);
    let mut object_rows = Vec::new();
    write_atomically(&args.output.join(TABLE), |out| {
        out.write_all(table::csv([&header]).as_bytes())?;
        for done in results {
            out.write_all(table::csv(done.rows).as_bytes())?;
            areas += &table::csv(done.area_rows);
            object_rows.extend(done.object_rows);
        }
        Ok(())
    })?;
    if args.objects {
        write_file(&args.output.join(measurements::AREAS_NAME), areas.as_bytes())?;
        join_object_rows(&args.output, &object_rows)?;
    }
    if model.config.unit.is_patch() {
        write_file(&args.output.join(legend::LEGEND_NAME), legend::write_legend(classes).as_bytes())?;
    }
    journal.close()
}

fn check_products(args: &PredictArgs, model: &Model) -> Result<()> {
    ensure!(
        model.config.unit.is_patch() || !(args.objects || args.outlines || args.probabilities),
        "this model gives each image one class, and no mask with objects, outlines or probabilities"
    );
    ensure!(
        !(model.config.finds_defects && args.probabilities),
        "a model that finds defects has no probabilities; its scores are written to {SCORES}/ in any case"
    );
    Ok(())
}

fn object_settings(args: &ObjectArgs, classes: &[Class]) -> Result<ObjectSettings> {
    let ids = |names: &[String]| -> Result<Vec<ClassId>> {
        let is_known = |id: &ClassId| classes.iter().any(|class| class.id == *id);
        let id = |name: &String| {
            let found = find_class(classes, name).or_else(|| name.parse().ok()).filter(is_known);
            let known = || classes.iter().map(|class| &class.name).join(", ");
            found.with_context(|| format!("the model has no class \"{name}\"; it has {}", known()))
        };
        names.iter().map(id).collect()
    };
    Ok(ObjectSettings {
        classes: Some(ids(&args.class)?).filter(|chosen| !chosen.is_empty()),
        thin: ids(&args.thin)?,
        min_pixels: args.min_size.unwrap_or(0),
        fills_holes: args.fill_holes,
        splits_touching: args.split,
        skips_edge: args.skip_edge,
    })
}

fn join_object_rows(output: &Path, parts: &[PathBuf]) -> Result<()> {
    write_atomically(&output.join(measurements::OBJECTS_NAME), |out| {
        out.write_all(measurements::objects_header().as_bytes())?;
        for part in parts {
            std::io::copy(&mut std::fs::File::open(part)?, out)?;
        }
        Ok(())
    })?;
    let waiting = output.join(OBJECT_ROWS);
    if waiting.exists() {
        std::fs::remove_dir_all(waiting)?;
    }
    Ok(())
}

/// Whether the output folder has masks that no earlier run wrote, such as a data set's own.
fn holds_foreign_masks(output: &Path) -> bool {
    let has_masks = output.join(MASKS).read_dir().is_ok_and(|mut files| files.next().is_some());
    let was_interrupted = output.join(JOURNAL).exists();
    let table = inputs::read_start(&output.join(TABLE));
    // A table of whole images' labels came with no masks.
    let has_table_of_masks = !table.is_empty() && !table.starts_with(b"image,label,confidence");
    has_masks && !was_interrupted && !has_table_of_masks
}

/// Names each input by its path below the root. Without a root, equal names keep the folders that tell them apart.
fn keep_subfolders(inputs: &mut [Input], root: Option<&Path>) -> Result<()> {
    if root.is_none() && inputs.iter().map(|input| &input.relative).all_unique() {
        return Ok(());
    }
    let paths: Vec<PathBuf> = inputs.iter().map(|input| std::path::absolute(&input.path)).collect::<Result<_, _>>()?;
    let common = || {
        paths[0].ancestors().skip(1).find(|folder| paths.iter().all(|path| path.starts_with(folder))).map(PathBuf::from)
    };
    let root = root.map(std::path::absolute).transpose()?.or_else(common).unwrap_or_default();
    for (input, path) in inputs.iter_mut().zip(&paths) {
        let resolved = || inputs::below(&path.canonicalize().ok()?, &root.canonicalize().ok()?);
        match inputs::below(path, &root).or_else(resolved) {
            Some(relative) => input.relative = relative,
            None => {
                anyhow::ensure!(!path.exists(), "{} is not below the root, {}", input.path.display(), root.display())
            }
        }
    }
    Ok(())
}
