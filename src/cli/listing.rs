//! The files of a data set, in a folder, in a zip or named by a table, as the entries of an import plan.

use crate::inputs;
use crate::output::or_complain;
use anyhow::{Context, Result, bail};
use itertools::Itertools;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use textonic::exchange::bundle::Bundle;
use textonic::exchange::file_count::check_file_count;
use textonic::exchange::label_table::{Contents, LabelTable, NO_HEADER};
use textonic::exchange::legend::{COLOURED_LEGEND_NAME, LEGEND_NAME};
use textonic::exchange::plan::{Entry, Files};
use textonic::exchange::{names, outlines, workbook};
use textonic::imaging::{self, IntensityRange};
use textonic::project::FileId;
use textonic::{error, text};

pub struct Listing {
    /// Below `root`, with forward slashes.
    pub paths: Vec<String>,
    /// What the paths are shown below.
    root: PathBuf,
    source: Source,
    /// A table has named them, so each must be what it is named as.
    is_of_table: bool,
}

type Survey = (FileId, Vec<imaging::Header>, Option<IntensityRange>);

enum Source {
    /// Each path as the system has it, which need not be Unicode.
    Disk(Vec<PathBuf>),
    Zip(Mutex<Bundle<BufReader<File>>>),
}

impl Listing {
    pub fn of_folder(folder: &Path) -> Self {
        let files = inputs::files_in(folder, None).into_iter().map(|input| (input.relative, input.path));
        let (paths, files) = files.unzip();
        Self { paths, root: folder.into(), source: Source::Disk(files), is_of_table: false }
    }

    pub fn of_zip(path: &Path, zip: Bundle<BufReader<File>>) -> Result<Self> {
        let paths = zip.names().into_iter().filter(|name| !names::is_clutter(name)).sorted().collect_vec();
        check_file_count(&paths.iter().map(String::as_str).collect_vec(), true)?;
        Ok(Self { paths, root: path.into(), source: Source::Zip(Mutex::new(zip)), is_of_table: false })
    }

    /// A table with the files that it names. A table of runs and a file of shapes name theirs too loosely for that, so
    /// they come with their whole folder.
    pub fn of_file(path: &Path) -> Result<Self> {
        let root = path.parent().unwrap_or(Path::new(""));
        let name = names::file_name(&path.to_string_lossy()).to_owned();
        let bytes = inputs::read_unnamed(path)?;
        if names::has_extension(&name, &[outlines::EXTENSION]) {
            return Ok(Self::around(root, &name));
        }
        let tables = match () {
            () if workbook::is_workbook_name(&name) => workbook::tables(&bytes)?.into_iter().map(|own| own.1).collect(),
            () if names::has_extension(&name, &["json"]) => bail!("give the folder that holds it and its images"),
            () => vec![LabelTable::parse(&text::decode(&bytes)?)?],
        };
        anyhow::ensure!(!tables.is_empty(), NO_HEADER);
        if tables.iter().any(|table| table.contents == Contents::Runs) {
            return Ok(Self::around(root, &name));
        }
        let file = |path: &str| {
            let file = names::split_page(path).filter(|_| !root.join(path).exists()).map_or(path, |(file, _)| file);
            names::resolved("", file)
        };
        let rows = |contents| tables.iter().filter(move |table| table.contents == contents).flat_map(|own| &own.rows);
        let images = tables.iter().flat_map(|table| &table.rows).map(|row| file(&row.image));
        let masks = rows(Contents::Masks).map(|row| file(&row.value)).collect_vec();
        let legends = masks.first().map_or_else(Vec::new, |mask| legends_near(root, mask));
        let paths = [name].into_iter().chain(images).chain(masks).chain(legends).unique().collect_vec();
        let files = paths.iter().map(|path| root.join(path)).collect();
        Ok(Self { paths, root: root.into(), source: Source::Disk(files), is_of_table: true })
    }

    /// The one table, and the images in its folder.
    fn around(folder: &Path, table: &str) -> Self {
        let images = inputs::in_folder(&Path::new(".").join(folder), None).into_iter().map(|input| input.relative);
        let paths = images.chain([table.to_owned()]).collect_vec();
        let files = paths.iter().map(|path| folder.join(path)).collect();
        Self { paths, root: folder.into(), source: Source::Disk(files), is_of_table: false }
    }

    /// Its path as the person would give it.
    pub fn name(&self, entry: usize) -> String {
        self.root.join(&self.paths[entry]).display().to_string()
    }

    /// Each entry, with the intensity range of a deep image. A picture that cannot be read is reported.
    pub fn entries(&self) -> Vec<(Entry, Option<IntensityRange>)> {
        let numbers = (0..self.paths.len()).collect_vec();
        let surveys = inputs::stream("Reading images", &numbers, |&entry| self.survey(entry));
        let entry = |(path, survey): (&String, Option<Result<_>>)| {
            // What stands for a file that is not there has an id that no other has.
            let unreadable = || (FileId::of(path.as_bytes()), Vec::new(), None);
            let picture = survey.map(|survey| or_complain(survey).unwrap_or_else(unreadable));
            let range = picture.as_ref().and_then(|(.., range)| *range);
            let picture = picture.map(|(file, headers, _)| (file, headers));
            (Entry { path: path.replace('\\', "/"), picture, ..Entry::default() }, range)
        };
        self.paths.iter().zip(surveys).map(entry).collect()
    }

    /// `None` for what is no picture.
    fn survey(&self, entry: usize) -> Option<Result<Survey>> {
        let path = &self.paths[entry];
        let is_listed = self.is_of_table && entry > 0 && !textonic::exchange::plan::may_be_read(path);
        let is_picture = || match &self.source {
            Source::Disk(files) => imaging::is_image(&inputs::read_start(&files[entry])),
            Source::Zip(_) => {
                self.bytes(entry).is_ok_and(|all| imaging::is_image(&all[..all.len().min(imaging::SIGNATURE_BYTES)]))
            }
        };
        let survey = || {
            let bytes = self.bytes(entry)?;
            let (headers, range) = imaging::survey(&bytes)?;
            anyhow::Ok((FileId::of(&bytes), headers, range))
        };
        (is_listed || imaging::is_image_name(path) || is_picture()).then(|| survey().with_context(|| self.name(entry)))
    }
}

impl Files for Listing {
    fn bytes(&self, entry: usize) -> textonic::Result<Vec<u8>> {
        match &self.source {
            Source::Disk(files) => inputs::read_unnamed(&files[entry]).map_err(|error| error!("{error:#}")),
            Source::Zip(zip) => zip.lock().expect("no reader panics").read(&self.paths[entry]),
        }
    }

    fn text(&self, entry: usize) -> textonic::Result<String> {
        text::decode(&self.bytes(entry)?)
    }
}

/// The lists of classes in or beside the folder `masks` that holds the mask, or else its own folder.
fn legends_near(root: &Path, mask: &str) -> Vec<String> {
    let mask = Path::new(mask);
    let masks =
        mask.ancestors().find(|folder| folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("masks")));
    let own = masks.or(mask.parent()).unwrap_or(Path::new(""));
    let legends_in = |folder: PathBuf| {
        let files = Path::new(".").join(root).join(&folder).read_dir().into_iter().flatten().flatten();
        let is_legend =
            |name: &String| [LEGEND_NAME, COLOURED_LEGEND_NAME].iter().any(|own| own.eq_ignore_ascii_case(name));
        let names = files.map(|file| file.file_name().to_string_lossy().into_owned()).filter(is_legend);
        names.map(|name| names::resolved("", &folder.join(name).to_string_lossy().replace('\\', "/"))).collect_vec()
    };
    [own.into(), own.join("..")].into_iter().map(legends_in).find(|found| !found.is_empty()).unwrap_or_default()
}
