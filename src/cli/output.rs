//! Progress and errors on standard error, and files that appear whole or not at all.

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use std::fmt::Display;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// The start of the name of a file that is still being written.
const UNFINISHED: &str = ".textonic-part-";

static FAILED: AtomicBool = AtomicBool::new(false);
static BAR: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{msg:24} {wide_bar} {pos}/{len} {elapsed}");
    ProgressBar::no_length().with_style(style.expect("a valid template"))
});

pub fn show_engine_progress() {
    textonic::work::listen(|stage, done, total| {
        if BAR.message() != stage {
            BAR.set_message(stage.to_owned());
        }
        BAR.set_length(total as u64);
        BAR.set_position(done as u64);
    });
}

pub fn say(words: impl Display) {
    BAR.suspend(|| eprintln!("{words}"));
}

/// Says why the result for an image is in doubt. That leaves the exit status as it is.
pub fn warn(image: &str, warning: &str) {
    say(format_args!("warning: {image}: {warning}"));
}

/// Reports an error. The work may go on, but the exit status will be 1.
pub fn complain(error: impl Display) {
    FAILED.store(true, Ordering::Relaxed);
    say(format_args!("error: {error}"));
}

/// The value, or `None` once its error is reported.
pub fn or_complain<T>(result: Result<T, impl Display>) -> Option<T> {
    if let Err(error) = &result {
        complain(format_args!("{error:#}"));
    }
    result.ok()
}

pub fn finish() -> ExitCode {
    BAR.finish_and_clear();
    ExitCode::from(u8::from(FAILED.load(Ordering::Relaxed)))
}

/// Writes beside `path`, and renames the file only once it is whole.
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut BufWriter<&mut File>) -> Result<()>) -> Result<()> {
    let write = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // Made like any other file, so that it gets the usual permissions and not a temporary file's private ones.
        let mut file = tempfile::Builder::new().prefix(UNFINISHED).make_in(folder, |path| File::create_new(path))?;
        let mut buffered = BufWriter::new(file.as_file_mut());
        fill(&mut buffered)?;
        buffered.flush()?;
        drop(buffered);
        file.persist(path)?;
        anyhow::Ok(())
    };
    write().with_context(|| format!("writing {}", path.display()))
}

pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(path, |out| Ok(out.write_all(bytes)?))
}

/// Deletes what a killed run was still writing, down to `depth`.
pub fn remove_unfinished(folder: &Path, depth: usize) {
    for entry in walkdir::WalkDir::new(folder).max_depth(depth).into_iter().flatten() {
        if entry.file_name().to_string_lossy().starts_with(UNFINISHED) {
            or_complain(std::fs::remove_file(entry.path()));
        }
    }
}
