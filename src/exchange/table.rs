//! CSV and NPY as other tools read them.

use crate::math::Matrix;
use crate::{Context, Result};
use std::borrow::Cow;

/// Without this mark, Excel reads a UTF-8 file in the system's old encoding.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

fn looks_like_formula(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_number = text.strip_prefix(['+', '-']).is_some_and(|rest| rest.splitn(2, '.').all(is_digits));
    text.starts_with(['=', '+', '-', '@', '\t', '\r']) && !is_number
}

/// A leading apostrophe keeps a spreadsheet from running the text as a formula.
pub fn as_text(text: &str) -> Cow<'_, str> {
    if looks_like_formula(text) { format!("'{text}").into() } else { text.into() }
}

/// The inverse of [`as_text`].
pub fn from_text(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|_| looks_like_formula(cell)).unwrap_or(cell)
}

/// The rows as RFC 4180, with line feeds, and with [`as_text`] applied to every cell.
///
/// ```
/// let text = textonic::exchange::table::csv([["image", "label"], ["a,b.png", "=sand"]]);
/// assert_eq!(text, "image,label\n\"a,b.png\",'=sand\n");
/// ```
pub fn csv<Row: IntoIterator<Item: AsRef<str>>>(rows: impl IntoIterator<Item = Row>) -> String {
    const IN_MEMORY: &str = "writing to memory does not fail";
    let mut writer = csv_writer(Vec::new());
    for row in rows {
        write_text_cells(&mut writer, row).expect(IN_MEMORY);
        end_row(&mut writer).expect(IN_MEMORY);
    }
    String::from_utf8(writer.into_inner().expect(IN_MEMORY)).expect("the cells are UTF-8")
}

pub(super) fn csv_writer<W: std::io::Write>(out: W) -> csv::Writer<W> {
    csv::WriterBuilder::new().flexible(true).terminator(csv::Terminator::Any(b'\n')).from_writer(out)
}

/// Adds cells to the present row, guarded by [`as_text`].
pub(super) fn write_text_cells<W: std::io::Write>(
    writer: &mut csv::Writer<W>,
    cells: impl IntoIterator<Item: AsRef<str>>,
) -> csv::Result<()> {
    for cell in cells {
        writer.write_field(as_text(cell.as_ref()).as_bytes())?;
    }
    Ok(())
}

pub(super) fn end_row<W: std::io::Write>(writer: &mut csv::Writer<W>) -> csv::Result<()> {
    writer.write_record(std::iter::empty::<&[u8]>())
}

/// Writes float32 rows as they come, a value at a time, so `out` should buffer.
/// The number of rows must be known first, as it stands in the header.
pub fn write_npy(
    out: impl std::io::Write,
    shape: [usize; 2],
    blocks: impl Iterator<Item = Result<Matrix>>,
) -> Result<()> {
    use npyz::WriterBuilder;
    let options = npyz::WriteOptions::<f32>::new().default_dtype().shape(&shape.map(|len| len as u64));
    let mut writer = options.writer(out).begin_nd().about("writing the array")?;
    for block in blocks {
        writer.extend(block?).about("writing the array")?;
    }
    writer.finish().about("writing the array")
}
