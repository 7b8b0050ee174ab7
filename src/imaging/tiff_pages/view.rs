//! One page of a TIFF, shown to the tiff crate as the first, and with other tags where it needs them.
//! The crate would read every directory before a page, and a changed copy of a stack for each page would be worse.

use crate::{Result, error};
use std::io::{Cursor, Read, Seek, SeekFrom};
use tiff::tags::Tag;

/// With room for each page's thumbnail or pyramid. This also ends a chain that runs in a circle.
const MAX_DIRECTORIES: usize = 16 * super::MAX_PAGES;
/// The version in the header of a BigTIFF.
const BIG_TIFF: u64 = 43;
/// The types of an entry whose value has two and four bytes.
const SHORT: u64 = 3;
const LONG: u64 = 4;
/// The bits of `NewSubfileType` that mark a copy at reduced resolution, and a transparency mask.
const COMPANION_BITS: u64 = 0b101;

#[derive(Clone)]
pub struct PageView<'a> {
    file: Cursor<&'a [u8]>,
    directory: u64,
    overrides: Vec<Override>,
}

/// Bytes that stand in for the file's own.
#[derive(Clone)]
struct Override {
    offset: u64,
    bytes: Vec<u8>,
}

/// The byte order and the sizes of fields, in which BigTIFF differs.
#[derive(Clone, Copy)]
struct Format<'a>(&'a [u8]);

impl Format<'_> {
    fn is_little_endian(self) -> bool {
        self.0[0] == b'I'
    }

    /// The unsigned number of `len` bytes at that offset, unless the file ends before it.
    fn number(self, at: u64, len: u64) -> Option<u64> {
        let bytes = self.0.get(usize::try_from(at).ok()?..)?.get(..len as usize)?.iter();
        let shift_in = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        Some(if self.is_little_endian() { bytes.rfold(0, shift_in) } else { bytes.fold(0, shift_in) })
    }

    fn bytes(self, number: u64, len: u64) -> Vec<u8> {
        let len = len as usize;
        if self.is_little_endian() {
            number.to_le_bytes()[..len].into()
        } else {
            number.to_be_bytes()[8 - len..].into()
        }
    }

    /// The size of an offset, which is also where the first one stands.
    fn word(self) -> u64 {
        if self.number(2, 2) == Some(BIG_TIFF) { 8 } else { 4 }
    }

    /// An entry is a tag, a type, a count and a value.
    fn entry_size(self) -> u64 {
        4 + 2 * self.word()
    }

    /// Where a directory's entries start and end.
    fn entries(self, directory: u64) -> Option<std::ops::Range<u64>> {
        let counter = if self.word() == 8 { 8 } else { 2 };
        let len = self.number(directory, counter)?.checked_mul(self.entry_size())?;
        Some(directory + counter..(directory + counter).checked_add(len)?)
    }

    /// Tags stand in rising order, and the one that marks thumbnails, pyramid levels and masks is the lowest.
    fn is_companion(self, directory: u64) -> Option<bool> {
        let entry = self.entries(directory)?.start;
        let len = if self.number(entry + 2, 2)? == SHORT { 2 } else { 4 };
        let is_kind = self.number(entry, 2)? == u64::from(Tag::NewSubfileType.to_u16());
        Some(is_kind && self.number(entry + 4 + self.word(), len)? & COMPANION_BITS != 0)
    }
}

/// Where the directory of each page is.
pub fn directories(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let format = Format(bytes);
    let next = move |&at: &u64| format.number(format.entries(at)?.end, format.word()).filter(|&next| next != 0);
    let all = std::iter::successors(format.number(format.word(), format.word()), next).take(MAX_DIRECTORIES);
    // A list that breaks off after a page has lost pages, which reading it then reports. After a companion it has not.
    let mut is_page = true;
    let pages = all.enumerate().filter(move |&(index, at)| {
        is_page = index == 0 || format.is_companion(at).map_or(is_page, |is_companion| !is_companion);
        is_page
    });
    pages.map(|(_, at)| at)
}

impl<'a> PageView<'a> {
    pub fn new(bytes: &'a [u8], directory: u64) -> Self {
        let format = Format(bytes);
        let first_directory = Override { offset: format.word(), bytes: format.bytes(directory, format.word()) };
        Self { file: Cursor::new(bytes), directory, overrides: vec![first_directory] }
    }

    /// Gives a tag that the page has another value.
    pub fn retag(&mut self, tag: Tag, value: u32) -> Result<()> {
        let format = Format(self.file.get_ref());
        let mut entries = format.entries(self.directory).unwrap_or_default().step_by(format.entry_size() as usize);
        let entry = entries.find(|&at| format.number(at, 2) == Some(tag.to_u16().into()));
        let entry = entry.ok_or_else(|| error!("the TIFF is damaged: its {tag:?} is missing"))?;
        // Some tags may only be short, and a value stands at the start of its field.
        let (kind, len) = if u16::try_from(value).is_ok() { (SHORT, 2) } else { (LONG, 4) };
        self.overrides.push(Override { offset: entry + 2, bytes: format.bytes(kind, 2) });
        self.overrides.push(Override { offset: entry + 4 + format.word(), bytes: format.bytes(value.into(), len) });
        Ok(())
    }
}

impl Read for PageView<'_> {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        let start = self.file.position();
        let len = self.file.read(out)?;
        for (at, &byte) in self.overrides.iter().flat_map(|Override { offset, bytes }| (*offset..).zip(bytes)) {
            if let Some(offset) = at.checked_sub(start).filter(|&offset| offset < len as u64) {
                out[offset as usize] = byte;
            }
        }
        Ok(len)
    }
}

impl Seek for PageView<'_> {
    fn seek(&mut self, to: SeekFrom) -> std::io::Result<u64> {
        self.file.seek(to)
    }
}
