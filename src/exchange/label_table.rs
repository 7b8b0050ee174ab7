//! Tables of `image,label`, `image,mask` or run lengths, as people type them and spreadsheets save them.

use super::table::from_text;
use super::vocabulary::Split;
use crate::imaging::is_image_name;
use crate::labels::plain_name;
use crate::{Context, Result, ensure, error};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

pub const NO_HEADER: &str = "no header with the columns image and label, or image and mask, was found";

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// The header is sought among this many lines, so that a large file without one is not read once for each separator.
const MAX_TITLE_LINES: usize = 100;

/// What each column may be called. An earlier name wins over a later one, and only letters count.
const IMAGE: &[&str] = &["image", "file", "filename", "path", "imagename", "imagepath", "filepath", "imageid", "id"];
const LABEL: &[&str] = &["label", "class", "classname", "classid", "category"];
const MASK: &[&str] = &["mask", "maskpath"];
const RUNS: &[&str] = &["encodedpixels", "rle", "rlemask", "segmentation", "annotation", "encoding"];
/// A column with both, as in `0001.jpg_3`.
const IMAGE_AND_LABEL: &[&str] = &["imageidclassid", "imagelabel"];
const SPLIT: &[&str] = &["split"];
const GROUP: &[&str] = &["group"];
const PAGE: &[&str] = &["page"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Its line in the file, counted from one.
    pub line: u64,
    /// A path with forward slashes, and `#2` after it for a second page.
    pub image: String,
    /// A class name, or the path of a mask.
    pub value: String,
    pub group: Option<String>,
    pub split: Option<Split>,
    /// The pixels of that class, in a table of run lengths.
    pub runs: String,
}

/// What a table says of its images.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Contents {
    Labels,
    Masks,
    Runs,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LabelTable {
    pub contents: Contents,
    /// Rows with an empty label are images not labelled yet, and are left out.
    pub rows: Vec<Row>,
}

fn cell(record: &csv::StringRecord, column: usize) -> &str {
    let cell = record.get(column).unwrap_or("").trim();
    // A space after the separator hides the quotes from the CSV reader.
    let unquoted = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    match unquoted {
        Some(inner) if record[column].starts_with(' ') => from_text(inner),
        _ => from_text(cell),
    }
}

/// The columns with the first of the `names` that any column has.
fn columns(header: &csv::StringRecord, names: &[&str]) -> Vec<usize> {
    let is_called = |at: usize, name: &str| {
        let letters = cell(header, at).bytes().filter(|byte| !b" _-".contains(byte));
        let letters = letters.map(|letter| letter.to_ascii_lowercase()).collect_vec();
        // As in `sat_image_path`.
        letters == name.as_bytes() || (name == "imagepath" && letters.ends_with(name.as_bytes()))
    };
    let called = |name: &&str| (0..header.len()).filter(|&at| is_called(at, name)).collect::<Vec<_>>();
    names.iter().map(called).find(|found| !found.is_empty()).unwrap_or_default()
}

fn is_header(record: &csv::StringRecord) -> bool {
    let has = |names| !columns(record, names).is_empty();
    (has(IMAGE) && (has(LABEL) || has(MASK) || has(RUNS))) || (has(IMAGE_AND_LABEL) && has(RUNS))
}

fn reads_as_row(line: &str) -> bool {
    line.contains(SEPARATORS) && line.split(SEPARATORS).any(|cell| is_image_name(cell.trim()))
}

fn single_spaced(text: &str) -> String {
    itertools::join(text.split_whitespace(), " ")
}

/// The reader places a record where the last one ended, before any line ends that it skips.
fn line_of(text: &str, start: &csv::Position) -> u64 {
    let skipped = text.as_bytes()[start.byte() as usize..].iter().take_while(|byte| b"\r\n".contains(byte));
    start.line() + skipped.filter(|&&byte| byte == b'\n').count() as u64
}

impl LabelTable {
    /// Reads a table with any of the usual separators. An error names the line that is wrong.
    ///
    /// ```
    /// use textonic::exchange::label_table::LabelTable;
    ///
    /// let table = LabelTable::parse("My samples\nFile;Class\na.png;sand\nb.png;\n")?;
    /// assert_eq!(table.rows.len(), 1);
    /// assert_eq!((table.rows[0].line, &*table.rows[0].image, &*table.rows[0].value), (3, "a.png", "sand"));
    /// # Ok::<(), textonic::Error>(())
    /// ```
    pub fn parse(text: &str) -> Result<Self> {
        Self::find(text)?.ok_or_else(|| error!("{NO_HEADER}"))
    }

    /// The same, but `None` for text that has no such header.
    pub fn find(text: &str) -> Result<Option<Self>> {
        // The separator is the one with which some line reads as a header; whatever stands above that line is a title.
        for separator in SEPARATORS {
            let reader = csv::ReaderBuilder::new()
                .delimiter(separator as u8)
                .has_headers(false)
                .flexible(true)
                .from_reader(text.as_bytes());
            let mut records = reader.into_records();
            if let Some(header) = records.by_ref().flatten().take(MAX_TITLE_LINES).find(is_header) {
                return Self::read_rows(text, &header, records).map(Some);
            }
        }
        Ok(Self::of_ticks(text))
    }

    /// Roboflow's table has a column for each class, with a 1 in one of them.
    fn of_ticks(text: &str) -> Option<Self> {
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let header = reader.headers().ok().filter(|header| header.len() > 2 && columns(header, IMAGE) == [0])?.clone();
        let records: Vec<csv::StringRecord> = reader.records().try_collect().ok()?;
        let is_of_ticks =
            |record: &csv::StringRecord| (1..header.len()).all(|at| ["0", "1"].contains(&cell(record, at)));
        let mut rows = Vec::new();
        // An image with several ticks gets a row for each, and is then named as a conflict.
        for (line, record) in (2..).zip(&records).filter(|_| records.first().is_some_and(is_of_ticks)) {
            let ticked = (1..header.len()).filter(|&at| cell(record, at) == "1");
            let image = cell(record, 0);
            rows.extend(ticked.map(|at| Row {
                line,
                image: image.into(),
                value: cell(&header, at).into(),
                ..Row::default()
            }));
        }
        rows.retain(|row| is_image_name(&row.image));
        (!rows.is_empty()).then_some(Self { contents: Contents::Labels, rows })
    }

    fn read_rows(
        text: &str,
        header: &csv::StringRecord,
        records: impl Iterator<Item = csv::Result<csv::StringRecord>>,
    ) -> Result<Self> {
        let columns = Columns::of(header)?;
        let mut rows = Vec::new();
        let mut first_spellings = HashMap::new();
        for record in records {
            let record = record.about("the table is damaged")?;
            let line = record.position().map_or(0, |start| line_of(text, start));
            let Some(mut row) = columns.read(&record, line)? else { continue };
            if let Some(group) = &mut row.group {
                *group = first_spellings.entry(plain_name(group)).or_insert_with(|| group.clone()).clone();
            }
            rows.push(row);
        }
        ensure!(!rows.is_empty(), "the table has no labelled rows");
        // In a table of labels, a column with one of the names for runs may be a mere note.
        let is_prose = |row: &Row| row.runs.contains(char::is_alphabetic) && !row.runs.eq_ignore_ascii_case("nan");
        if columns.contents == Contents::Runs && rows.iter().all(|row| row.runs.is_empty() || is_prose(row)) {
            rows.retain(|row| !row.value.is_empty());
            return Ok(Self { contents: Contents::Labels, rows });
        }
        Ok(Self { contents: columns.contents, rows })
    }
}

/// Where a table's header puts each field.
struct Columns {
    count: usize,
    image: usize,
    /// Of the label or the mask. A table of runs needs none.
    value: Option<usize>,
    contents: Contents,
    runs: Option<usize>,
    /// The image's cell ends with its label.
    is_joined: bool,
    split: Option<usize>,
    group: Option<usize>,
    page: Option<usize>,
}

impl Columns {
    fn of(header: &csv::StringRecord) -> Result<Self> {
        let runs = columns(header, RUNS).first().copied();
        let joined = Some(columns(header, IMAGE_AND_LABEL)).filter(|joined| runs.is_some() && !joined.is_empty());
        let is_joined = joined.is_some();
        let image = joined.unwrap_or_else(|| columns(header, IMAGE));
        let label = columns(header, LABEL);
        let mask = columns(header, MASK);
        ensure!(label.is_empty() || mask.is_empty(), "there is both a label and a mask column; keep one");
        let (contents, value) = match runs {
            _ if !mask.is_empty() => (Contents::Masks, mask),
            Some(_) => (Contents::Runs, label),
            None => (Contents::Labels, label),
        };
        ensure!(image.len() == 1 && value.len() <= 1, "two columns have the same name; keep one");
        Ok(Self {
            count: header.len(),
            image: image[0],
            value: value.first().copied(),
            contents,
            runs,
            is_joined,
            split: columns(header, SPLIT).first().copied(),
            group: columns(header, GROUP).first().copied(),
            page: columns(header, PAGE).first().copied(),
        })
    }

    /// `None` for a comment, a repeated header, or an image without a label.
    fn read(&self, record: &csv::StringRecord, line: u64) -> Result<Option<Row>> {
        let optional = |column: Option<usize>| column.map(|at| cell(record, at)).filter(|text| !text.is_empty());
        let image = cell(record, self.image);
        let (image, value) = match image.rsplit_once('_').filter(|_| self.is_joined) {
            Some(both) => both,
            None => (image, optional(self.value).unwrap_or("")),
        };
        let runs = optional(self.runs).unwrap_or("");
        let group = optional(self.group);

        let is_broken = [Some(image), Some(value), group].into_iter().flatten().any(|cell| cell.contains('\n'));
        // A note may have several lines, but not ones that read as rows.
        let hides_rows = record.iter().flat_map(|cell| cell.lines().skip(1)).any(reads_as_row);
        ensure!(!is_broken && !hides_rows, "line {line}: a cell runs over several lines; is a quote left open?");
        if is_header(record) || image.starts_with("# ") {
            return Ok(None);
        }
        // An image without runs is all background.
        if value.is_empty() && (self.contents != Contents::Runs || image.is_empty() || record.len() == 1) {
            let holds_a_row = image.trim_end_matches(SEPARATORS).rsplit(SEPARATORS).skip(1).any(is_image_name);
            ensure!(!holds_a_row, "line {line} has another separator than the header");
            return Ok(None);
        }
        ensure!(!image.is_empty(), "line {line}: \"{value}\" has no image beside it");
        ensure!(
            (self.count..record.len()).all(|at| cell(record, at).is_empty()),
            "line {line} has more cells than the header; put quotes around a name that holds the separator"
        );

        let mut image = image.replace('\\', "/");
        if let Some(page) = optional(self.page) {
            image = format!("{image}#{page}");
        }
        let value = if self.contents == Contents::Masks { value.replace('\\', "/") } else { single_spaced(value) };
        let split = optional(self.split).and_then(Split::of);
        Ok(Some(Row { line, image, value, group: group.map(single_spaced), split, runs: runs.into() }))
    }
}
