//! Label tables in the files of Excel and LibreOffice.

use super::label_table::LabelTable;
use super::{names, table};
use crate::{Context, Result};
use calamine::Reader;
use std::io::Cursor;

pub fn is_workbook_name(path: &str) -> bool {
    names::has_extension(path, &["xlsx", "xlsm", "xls", "ods"])
}

/// The table of each sheet that has one, with the sheet's name.
pub fn tables(bytes: &[u8]) -> Result<Vec<(String, LabelTable)>> {
    const DAMAGED: &str = "the workbook is damaged or has a password";
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).about(DAMAGED)?;
    let mut tables = Vec::new();
    for sheet in workbook.sheet_names() {
        let cells = workbook.worksheet_range(&sheet).about(DAMAGED)?;
        // Empty lines stand for the rows above the first cell, so that an error names the right one.
        let above = "\n".repeat(cells.start().map_or(0, |(row, _)| row as usize));
        let text = above + &table::csv(cells.rows().map(|row| row.iter().map(ToString::to_string)));
        tables.extend(LabelTable::find(&text).about(&sheet)?.map(|table| (sheet, table)));
    }
    Ok(tables)
}
