//! A CSV of samples: where each one is, its label, and its features or its place on a map.

use super::table;
use crate::labels::{Layout, PatchRef};
use crate::math::{self, Matrix};
use crate::{Context, Result};
use serde::{Deserialize, Serialize};
use std::io::Write;

const CAPTION_COLUMNS: [&str; 6] = ["image", "x", "y", "width", "height", "label"];

/// What stands before the numbers in each row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Captions {
    /// For each image.
    pub names: Vec<String>,
    pub layouts: Vec<Layout>,
    /// For each sample that is written, the name of its class or nothing.
    pub labels: Vec<String>,
}

/// Writes a row for each of the `patch_refs`, as its numbers come in `blocks`. `columns` names those numbers.
pub fn write(
    mut out: impl Write,
    captions: &Captions,
    patch_refs: &[PatchRef],
    columns: &[String],
    blocks: impl Iterator<Item = Result<Matrix>>,
) -> Result<()> {
    const WRITING: &str = "writing";
    out.write_all(table::BYTE_ORDER_MARK.as_bytes()).about(WRITING)?;
    let mut writer = table::csv_writer(out);
    table::write_text_cells(&mut writer, CAPTION_COLUMNS).about(WRITING)?;
    writer.write_record(columns).about(WRITING)?;
    let mut samples = patch_refs.iter().zip(&captions.labels);
    for block in blocks {
        for (values, (&patch_ref, label)) in math::rows(&block?).zip(&mut samples) {
            write_row(&mut writer, captions, patch_ref, label, values).about(WRITING)?;
        }
    }
    writer.flush().about(WRITING)
}

fn write_row(
    writer: &mut csv::Writer<impl Write>,
    captions: &Captions,
    patch_ref: PatchRef,
    label: &str,
    values: &[f32],
) -> csv::Result<()> {
    let image = patch_ref.image as usize;
    let rect = captions.layouts[image].rect(patch_ref.patch as usize);
    table::write_text_cells(writer, [&captions.names[image]])?;
    table::write_text_cells(writer, [rect.x, rect.y, rect.width, rect.height].map(|pixels| pixels.to_string()))?;
    table::write_text_cells(writer, [label])?;
    // One buffer serves the whole row, which may have thousands of numbers.
    let mut number = Vec::new();
    for value in values {
        number.clear();
        write!(number, "{value}")?;
        writer.write_field(&number)?;
    }
    table::end_row(writer)
}
