//! Tables of `image,label` or `image,mask`, as people type them and spreadsheets save them.

use super::table::from_text;
use crate::imaging::is_image_name;
use crate::labels::plain_name;
use crate::{Context, Result, ensure, error};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
const IMAGE: &[&str] = &["image", "file", "filename", "path"];
const LABEL: &[&str] = &["label", "class"];
const MASK: &[&str] = &["mask"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub line: u64,
    pub image: String,
    /// A class name, or the path of a mask.
    pub value: String,
    pub group: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LabelTable {
    pub has_masks: bool,
    /// Rows with an empty label are images not labelled yet, and are left out.
    pub rows: Vec<Row>,
}

fn cell(record: &csv::StringRecord, column: usize) -> &str {
    let cell = record.get(column).unwrap_or("").trim();
    // A space after the separator hides the quotes from the CSV reader.
    from_text(
        cell.strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .filter(|_| record[column].starts_with(' '))
            .unwrap_or(cell),
    )
}

fn columns(header: &csv::StringRecord, names: &[&str]) -> Vec<usize> {
    let called =
        |name: &&str| (0..header.len()).filter(|&at| cell(header, at).eq_ignore_ascii_case(name)).collect::<Vec<_>>();
    names.iter().map(called).find(|found| !found.is_empty()).unwrap_or_default()
}

fn is_header(record: &csv::StringRecord) -> bool {
    !columns(record, IMAGE).is_empty() && [LABEL, MASK].iter().any(|names| !columns(record, names).is_empty())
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
    pub fn parse(text: &str) -> Result<Self> {
        // The separator is the one with which some line reads as a header; whatever stands above that line is a title.
        for separator in SEPARATORS {
            let reader = csv::ReaderBuilder::new()
                .delimiter(separator as u8)
                .has_headers(false)
                .flexible(true)
                .from_reader(text.as_bytes());
            let mut records = reader.into_records();
            if let Some(header) = records.by_ref().flatten().take(100).find(is_header) {
                return Self::read_rows(text, &header, records);
            }
        }
        Err(error!("no header with the columns image and label, or image and mask, was found"))
    }

    fn read_rows(
        text: &str,
        header: &csv::StringRecord,
        records: impl Iterator<Item = csv::Result<csv::StringRecord>>,
    ) -> Result<Self> {
        let [image, label, mask, group, page] =
            [IMAGE, LABEL, MASK, &["group"], &["page"]].map(|names| columns(header, names));
        ensure!(label.is_empty() || mask.is_empty(), "there is both a label and a mask column; keep one");
        let has_masks = label.is_empty();
        let value = [label, mask].concat();
        ensure!(image.len() == 1 && value.len() == 1, "two columns have the same name; keep one");
        let mut rows = Vec::new();
        let mut spellings = HashMap::new();
        for record in records {
            let record = record.about("the table is damaged")?;
            let line = record.position().map_or(0, |start| line_of(text, start));
            let optional = |found: &[usize]| found.first().map(|&at| cell(&record, at)).filter(|text| !text.is_empty());
            let image = cell(&record, image[0]);
            let value = cell(&record, value[0]);
            let group = optional(&group);
            let is_broken = [Some(image), Some(value), group].into_iter().flatten().any(|cell| cell.contains('\n'));
            // A note may have several lines, but not ones that read as rows.
            let hides_rows = record.iter().flat_map(|cell| cell.lines().skip(1)).any(reads_as_row);
            ensure!(!is_broken && !hides_rows, "line {line}: a cell runs over several lines; is a quote left open?");
            if is_header(&record) || image.starts_with("# ") {
                continue;
            }
            if value.is_empty() {
                let holds_a_row = image.trim_end_matches(SEPARATORS).rsplit(SEPARATORS).skip(1).any(is_image_name);
                ensure!(!holds_a_row, "line {line} has another separator than the header");
                continue;
            }
            ensure!(!image.is_empty(), "line {line}: \"{value}\" has no image beside it");
            ensure!(
                (header.len()..record.len()).all(|at| cell(&record, at).is_empty()),
                "line {line} has more cells than the header; put quotes around a name that holds the separator"
            );
            let image = image.replace('\\', "/") + &optional(&page).map_or(String::new(), |page| format!("#{page}"));
            let value = if has_masks { value.replace('\\', "/") } else { single_spaced(value) };
            let first_spelling = |name: String| spellings.entry(plain_name(&name)).or_insert(name).clone();
            rows.push(Row { line, image, value, group: group.map(single_spaced).map(first_spelling) });
        }
        ensure!(!rows.is_empty(), "the table has no labelled rows");
        Ok(Self { has_masks, rows })
    }
}
