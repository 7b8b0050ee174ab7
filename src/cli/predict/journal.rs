//! A line for each finished image, so that an interrupted run goes on where it stopped.

use super::files::{MASKS, OUTLINES, PROBABILITIES, SCORES};
use crate::inputs::Input;
use crate::output::{remove_unfinished, say};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

pub const JOURNAL: &str = ".textonic-progress";

/// What the pages of one input gave.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Done {
    /// Of `predictions.csv`.
    pub rows: Vec<Vec<String>>,
    pub area_rows: Vec<Vec<String>>,
    /// All that were written.
    pub files: Vec<PathBuf>,
    /// Those of them that hold rows of `objects.csv`.
    pub object_rows: Vec<PathBuf>,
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

pub struct Journal {
    path: PathBuf,
    model: String,
    earlier: HashMap<Stamp, Done>,
    file: Mutex<std::fs::File>,
}

impl Journal {
    /// `model` stands for the model and for what is made with it.
    pub fn open(folder: &Path, model: String) -> Result<Self> {
        let path = folder.join(JOURNAL);
        if path.exists() {
            remove_unfinished(folder, 1);
            for inner in [MASKS, SCORES, PROBABILITIES, OUTLINES] {
                remove_unfinished(&folder.join(inner), usize::MAX);
            }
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

    fn stamp(&self, input: &Input, stem: &str) -> Result<Stamp> {
        let path = input.path.display().to_string();
        let facts = input.path.metadata().with_context(|| path.clone())?;
        Ok(Stamp {
            model: self.model.clone(),
            path,
            stem: stem.into(),
            size: facts.len(),
            modified: facts.modified().ok(),
        })
    }

    fn recall(&self, stamp: &Stamp) -> Option<&Done> {
        // A power cut can leave a file that was renamed, but never written.
        let is_written = |file: &PathBuf| file.metadata().is_ok_and(|facts| facts.len() > 0);
        self.earlier.get(stamp).filter(|done| done.files.iter().all(is_written))
    }

    pub fn has(&self, input: &Input, stem: &str) -> bool {
        !self.earlier.is_empty() && self.stamp(input, stem).is_ok_and(|stamp| self.recall(&stamp).is_some())
    }

    /// What an earlier run gave if that still holds, or else what `work` gives, which is then noted.
    pub fn recall_or(&self, input: &Input, stem: &str, work: impl FnOnce() -> Result<Done>) -> Result<Done> {
        let stamp = self.stamp(input, stem)?;
        if let Some(done) = self.recall(&stamp) {
            return Ok(done.clone());
        }
        let done = work()?;
        let line = format!("\n{}", serde_json::to_string(&(stamp, &done))?);
        self.file.lock().expect("no writer panics").write_all(line.as_bytes())?;
        Ok(done)
    }

    /// For a run that is complete.
    pub fn close(self) -> Result<()> {
        Ok(std::fs::remove_file(self.path)?)
    }
}
