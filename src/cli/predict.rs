//! `textonic predict`

use crate::args::PredictArgs;
use crate::inputs::{self, Input};
use crate::output::{complain, remove_unfinished, say, warn, write_atomically, write_file};
use crate::stems::output_stems;
use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;
use textonic::exchange::{heat, legend, names, predictions, renders, table};
use textonic::imaging::{self, Header};
use textonic::model::{Answer, Inspection, Model};
use textonic::project::{FileId, image_title};

const TABLE: &str = "predictions.csv";
const MASKS: &str = "masks";
const SCORES: &str = "scores";
const JOURNAL: &str = ".textonic-progress";

pub fn run(args: &PredictArgs, weights: Option<&Path>) -> Result<()> {
    let bytes = inputs::read(&args.model)?;
    let model = Model::from_bytes(&bytes).with_context(|| args.model.display().to_string())?;
    let masks = args.output.join(MASKS);
    let mut inputs = inputs::expand(&args.inputs, Some(&masks))?;
    if let Ok(scores) = args.output.join(SCORES).canonicalize()
        && model.config.finds_defects
    {
        inputs.retain(|input| !input.path.canonicalize().is_ok_and(|path| path.starts_with(&scores)));
    }
    keep_subfolders(&mut inputs, args.root.as_deref())?;
    let stems = output_stems(&inputs, args.root.as_deref().filter(|_| model.config.unit.is_patch()));
    anyhow::ensure!(
        model.config.unit.is_image() || !holds_foreign_masks(&args.output),
        "{} holds masks that are no predictions, and they would be overwritten; choose another output folder",
        masks.display()
    );
    crate::weights::load_for(&model.config, weights)?;
    let journal = Journal::open(&args.output, FileId::of(&bytes))?;
    let header = predictions::header(&model.config, &model.classes);
    let jobs: Vec<(&Input, &String)> = inputs.iter().zip(&stems).collect();
    let results = inputs::stream("Classifying", &jobs, |&(input, stem)| {
        let rows = journal.recall_or(input, stem, || classify(&model, input, stem, &args.output));
        rows.unwrap_or_else(|error| {
            complain(format_args!("{error:#}"));
            vec![predictions::failed_row(&header, &input.path.to_string_lossy(), &error.root_cause().to_string())]
        })
    });
    write_atomically(&args.output.join(TABLE), |out| {
        out.write_all(table::csv([&header]).as_bytes())?;
        for rows in results {
            out.write_all(table::csv(rows).as_bytes())?;
        }
        Ok(())
    })?;
    if model.config.unit.is_patch() {
        let classes = if model.config.finds_defects { Inspection::mask_classes() } else { model.classes };
        write_file(&args.output.join(legend::LEGEND_NAME), legend::write_legend(&classes).as_bytes())?;
    }
    Ok(std::fs::remove_file(journal.path)?)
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

/// What one file gave: a row of the table and perhaps a mask for each page.
#[derive(Serialize, Deserialize)]
struct Done {
    rows: Vec<Vec<String>>,
    masks: Vec<PathBuf>,
}

fn classify(model: &Model, input: &Input, stem: &str, output: &Path) -> Result<Done> {
    let bytes = inputs::read(&input.path)?;
    let name = input.path.to_string_lossy();
    let headers = imaging::headers(&bytes).with_context(|| name.to_string())?;
    // To a model of grey or colour images, each channel that has a page of its own is an image.
    let is_split = model.config.channels.are_plain();
    let pages = if is_split { Header::split(&headers).len() } else { headers.len() };
    let decode = if is_split { imaging::decode_split } else { imaging::decode };
    let mut done = Done { rows: Vec::new(), masks: Vec::new() };
    for page in 0..pages {
        let report =
            decode(&bytes, page).and_then(|picture| model.report(&picture)).with_context(|| name.to_string())?;
        let named_page = (pages > 1).then_some(page);
        if let Some(warning) = &report.warning {
            warn(&image_title(&name, named_page), warning);
        }
        done.rows.push(predictions::row(model, &name, named_page, &report));
        let stem = if pages > 1 { &names::page_stem(stem, &input.relative, page) } else { stem };
        let mut write = |folder: &str, extension: &str, bytes: Vec<u8>| {
            let path = output.join(folder).join(format!("{stem}.{extension}"));
            write_file(&path, &bytes).map(|()| done.masks.push(path))
        };
        match report.answer {
            Answer::Class(_) => {}
            Answer::Mask(mask) => write(MASKS, "png", renders::palette_png(&mask, &model.classes)?)?,
            Answer::Inspection(inspection) => {
                write(MASKS, "png", renders::palette_png(&inspection.mask(), &Inspection::mask_classes())?)?;
                write(SCORES, "tif", heat::scores_tiff(&inspection)?)?;
            }
        }
    }
    Ok(done)
}

/// What a finished image was done with. If any of it changes, the image is done again.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Stamp {
    model: String,
    path: String,
    stem: String,
    size: u64,
    modified: Option<SystemTime>,
}

/// A line for each finished image, so that an interrupted run goes on where it stopped.
struct Journal {
    path: PathBuf,
    model: String,
    earlier: HashMap<Stamp, Done>,
    file: Mutex<std::fs::File>,
}

impl Journal {
    fn open(folder: &Path, model: FileId) -> Result<Self> {
        let path = folder.join(JOURNAL);
        let model = model.to_string();
        if path.exists() {
            remove_unfinished(folder, 1);
            remove_unfinished(&folder.join(MASKS), usize::MAX);
            remove_unfinished(&folder.join(SCORES), usize::MAX);
        }
        std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
        let file = std::fs::File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)
            .with_context(|| path.display().to_string())?;
        // A run that was killed may have left half a line, which is passed over.
        let lines =
            BufReader::new(&file).lines().map_while(Result::ok).filter_map(|line| serde_json::from_str(&line).ok());
        let earlier: HashMap<Stamp, Done> = lines.filter(|(stamp, _): &(Stamp, Done)| stamp.model == model).collect();
        if earlier.is_empty() {
            // Another model's lines must go: its masks are about to be overwritten.
            file.set_len(0)?;
        } else {
            say(format_args!("Resuming: {} images were already done with this model.", earlier.len()));
        }
        Ok(Self { path, model, earlier, file: Mutex::new(file) })
    }

    /// The rows of an earlier run if they still hold, or else those of `work`, which are then noted.
    fn recall_or(&self, input: &Input, stem: &str, work: impl FnOnce() -> Result<Done>) -> Result<Vec<Vec<String>>> {
        let path = input.path.display().to_string();
        let facts = input.path.metadata().with_context(|| path.clone())?;
        let stamp = Stamp {
            model: self.model.clone(),
            path,
            stem: stem.into(),
            size: facts.len(),
            modified: facts.modified().ok(),
        };
        // A power cut can leave a file that was renamed, but never written.
        let is_written = |mask: &PathBuf| mask.metadata().is_ok_and(|facts| facts.len() > 0);
        if let Some(done) = self.earlier.get(&stamp).filter(|done| done.masks.iter().all(is_written)) {
            return Ok(done.rows.clone());
        }
        let done = work()?;
        let line = format!("\n{}", serde_json::to_string(&(stamp, &done))?);
        self.file.lock().expect("no writer panics").write_all(line.as_bytes())?;
        Ok(done.rows)
    }
}
