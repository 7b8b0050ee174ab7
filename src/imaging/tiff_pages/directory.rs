//! The directories of a TIFF or BigTIFF, and the values of their tags.

use crate::{Result, ensure, error};
use itertools::Itertools;
use tiff::tags::Tag;

/// With room for each page's channels, thumbnail or pyramid. This also ends a chain that runs in a circle.
pub const MAX_DIRECTORIES: usize = 16 * super::MAX_PAGES;
/// The version in the header of a BigTIFF.
const BIG_TIFF: u64 = 43;
/// The types of values that are no whole numbers.
const RATIONAL: u64 = 5;
const FLOAT: u64 = 11;
const DOUBLE: u64 = 12;
/// The bits of `NewSubfileType`.
const REDUCED: u64 = 0b001;
const TRANSPARENCY_MASK: u64 = 0b100;

#[derive(Clone, Copy)]
pub struct File<'a>(pub &'a [u8]);

impl<'a> File<'a> {
    pub fn is_big_endian(self) -> bool {
        self.0.starts_with(b"M")
    }

    /// `None` if the file ends before them.
    pub fn bytes(self, at: u64, len: u64) -> Option<&'a [u8]> {
        self.0.get(usize::try_from(at).ok()?..)?.get(..usize::try_from(len).ok()?)
    }

    fn unsigned(self, bytes: &[u8]) -> u64 {
        let shift_in = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        if self.is_big_endian() { bytes.iter().fold(0, shift_in) } else { bytes.iter().rfold(0, shift_in) }
    }

    fn number(self, at: u64, len: u64) -> Option<u64> {
        Some(self.unsigned(self.bytes(at, len)?))
    }

    /// The size of an offset, which is also where the first one stands.
    fn word(self) -> u64 {
        if self.number(2, 2) == Some(BIG_TIFF) { 8 } else { 4 }
    }

    /// An entry is a tag, a type, a count and a value.
    fn entry_size(self) -> u64 {
        4 + 2 * self.word()
    }

    /// The directory at that offset, and the offset of the next, which is zero at the end.
    fn directory(self, at: u64) -> Option<(Directory<'a>, u64)> {
        let counter = if self.word() == 8 { 8 } else { 2 };
        let len = self.number(at, counter)?.checked_mul(self.entry_size())?;
        let entries = self.bytes(at + counter, len)?;
        Some((Directory { file: self, entries }, self.number(at + counter + len, self.word()).unwrap_or(0)))
    }

    /// There is at least one.
    pub fn directories(self) -> Result<Vec<Directory<'a>>> {
        const BROKEN: &str = "the TIFF is damaged: its list of pages is broken";
        let mut directories: Vec<Directory> = Vec::new();
        let mut at = self.number(self.word(), self.word()).ok_or_else(|| error!("{BROKEN}"))?;
        while at != 0 && directories.len() < MAX_DIRECTORIES {
            let Some((directory, next)) = self.directory(at) else {
                // A list that breaks off after a page has lost pages. After a thumbnail it has not.
                ensure!(directories.len() > 1 && directories.last().is_some_and(Directory::is_companion), "{BROKEN}");
                return Ok(directories);
            };
            directories.push(directory);
            at = next;
        }
        let is_circle = at != 0 && !directories.iter().map(|directory| directory.entries.as_ptr()).all_unique();
        ensure!(!directories.is_empty() && !is_circle, "{BROKEN}");
        ensure!(at == 0, "the TIFF has more than the limit of {} pages; split it", super::MAX_PAGES);
        Ok(directories)
    }
}

/// A tag that is missing, or lies beyond the end of the file, has no values.
#[derive(Clone, Copy)]
pub struct Directory<'a> {
    pub file: File<'a>,
    entries: &'a [u8],
}

struct Field<'a> {
    kind: u64,
    /// Of one value.
    size: usize,
    bytes: &'a [u8],
}

impl<'a> Directory<'a> {
    fn field(&self, tag: Tag) -> Option<Field<'a>> {
        let file = self.file;
        let mut entries = self.entries.chunks_exact(file.entry_size() as usize);
        let entry = entries.find(|entry| file.unsigned(&entry[..2]) == u64::from(tag.to_u16()))?;
        let kind = file.unsigned(&entry[2..4]);
        let size = match kind {
            1 | 2 | 6 | 7 => 1,
            3 | 8 => 2,
            4 | 9 | 13 | FLOAT => 4,
            RATIONAL | 10 | DOUBLE | 16..=18 => 8,
            _ => return None,
        };
        let (count, value) = entry[4..].split_at(file.word() as usize);
        let len = file.unsigned(count).checked_mul(size as u64)?;
        // Values that fit stand in the place of their offset.
        let bytes = if len <= file.word() { &value[..len as usize] } else { file.bytes(file.unsigned(value), len)? };
        Some(Field { kind, size, bytes })
    }

    pub fn bytes(&self, tag: Tag) -> Option<&'a [u8]> {
        Some(self.field(tag)?.bytes)
    }

    pub fn numbers(&self, tag: Tag) -> impl Iterator<Item = u64> + use<'a> {
        let file = self.file;
        let values = self.field(tag).into_iter().flat_map(|field| field.bytes.chunks_exact(field.size));
        values.map(move |value| file.unsigned(value))
    }

    pub fn number(&self, tag: Tag) -> Option<u64> {
        self.numbers(tag).next()
    }

    pub fn reals(&self, tag: Tag) -> Vec<f64> {
        let Some(Field { kind, size, bytes }) = self.field(tag) else { return Vec::new() };
        let real = |value: &[u8]| match kind {
            RATIONAL => self.file.unsigned(&value[..4]) as f64 / self.file.unsigned(&value[4..]) as f64,
            FLOAT => f32::from_bits(self.file.unsigned(value) as u32).into(),
            DOUBLE => f64::from_bits(self.file.unsigned(value)),
            _ => self.file.unsigned(value) as f64,
        };
        bytes.chunks_exact(size).map(real).collect()
    }

    /// TIFF asks for ASCII, and programs write UTF-8 or Latin-1.
    pub fn text(&self, tag: Tag) -> String {
        let bytes = self.bytes(tag).unwrap_or_default();
        let latin = |_| bytes.iter().copied().map(char::from).collect();
        let mut text: String = std::str::from_utf8(bytes).map_or_else(latin, String::from);
        text.truncate(text.trim_end_matches('\0').len());
        text
    }

    fn subfile_bits(&self) -> u64 {
        self.number(Tag::NewSubfileType).unwrap_or(0) & (REDUCED | TRANSPARENCY_MASK)
    }

    /// A thumbnail, a level of a pyramid, or a transparency mask.
    pub fn is_companion(&self) -> bool {
        self.subfile_bits() != 0
    }

    pub fn is_transparency_mask(&self) -> bool {
        self.subfile_bits() == TRANSPARENCY_MASK
    }
}
