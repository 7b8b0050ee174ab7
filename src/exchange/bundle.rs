//! Zip files, read within limits and written as a stream.

use crate::{Context, Result, ensure};
use std::io::{Read, Seek, Write};
use zip::write::{PreparedZipFile, SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// The most that one file may hold, on disk or in a zip.
pub const MAX_FILE_BYTES: u64 = 1_000_000_000;
/// A small zip can unpack to more than a disk holds.
const MAX_UNPACKED_BYTES: u128 = 50_000_000_000;

/// Only these are deflated. Images are compressed already, and a small file has nothing to gain.
const COMPRESSIBLE: [&str; 7] = [".json", ".csv", ".txt", ".js", ".ts", ".html", ".wasm"];
const MAX_STORED_BYTES: usize = 1000;
/// Near the fast end of the scale from 1 to 9, as the person is waiting for the download.
const COMPRESSION_LEVEL: i64 = 2;

/// Whether a file starts with a zip's first entry, or with the end record of an empty one.
pub fn is_zip(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06")
}

pub fn check_file_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MAX_FILE_BYTES, "the file is past the limit of 1 GB; split it into pages or tiles");
    Ok(())
}

/// Folders name classes, and a zip does not say which of Windows's code pages its names are in.
fn check_folder_names(path: &[u8]) -> Result<()> {
    let folders = &path[..path.iter().rposition(|byte| b"/\\".contains(byte)).unwrap_or(0)];
    ensure!(
        str::from_utf8(folders).is_ok(),
        "the name of the folder \"{}\" is in a Windows code page, which the zip does not state; unpack it on the \
         computer that made it, and use the folder",
        String::from_utf8_lossy(folders)
    );
    Ok(())
}

/// A zip that is read one file at a time.
pub struct Bundle<R>(ZipArchive<R>);

impl<R: Read + Seek> Bundle<R> {
    pub fn open(reader: R) -> Result<Self> {
        let archive = ZipArchive::new(reader).about("the zip is damaged or cut short")?;
        // The archive's own sum gives up on a zip that was written as a stream.
        let sizes = (0..archive.len()).filter_map(|index| archive.by_index_data(index).ok().map(|file| file.size()));
        ensure!(
            sizes.map(u128::from).sum::<u128>() <= MAX_UNPACKED_BYTES,
            "the zip unpacks to more than the limit of 50 GB"
        );
        archive.file_names_raw().try_for_each(check_folder_names)?;
        Ok(Self(archive))
    }

    /// Its files, without the folders.
    pub fn names(&self) -> Vec<String> {
        self.0.file_names().flatten().filter(|name| !name.ends_with('/')).map(String::from).collect()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.index_for_name(name).is_some()
    }

    pub fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        let file = self.0.by_name(name).about(name)?;
        let promised = file.size();
        check_file_size(promised).about(name)?;
        let mut bytes = Vec::new();
        // One byte more lets the reader reach the end, where it checks the checksum.
        file.take(promised + 1).read_to_end(&mut bytes).about(format_args!("{name} is damaged"))?;
        ensure!(bytes.len() as u64 == promised, "{name} is damaged: it is not of the size that the zip states");
        Ok(bytes)
    }
}

/// Writes a zip without seeking, so that it need never be held whole.
pub struct BundleWriter<W: Write>(ZipWriter<StreamWriter<W>>);

impl<W: Write> BundleWriter<W> {
    pub fn new(out: W) -> Self {
        Self(ZipWriter::new(StreamWriter::new(out)))
    }

    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let is_compressible = COMPRESSIBLE.iter().any(|end| name.ends_with(end));
        let options = if is_compressible && bytes.len() > MAX_STORED_BYTES {
            SimpleFileOptions::DEFAULT
                .compression_method(CompressionMethod::Deflated)
                .compression_level(Some(COMPRESSION_LEVEL))
        } else {
            SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored)
        };
        // Its size then stands before it. Java's stream reader refuses a stored file whose size comes after.
        let file = PreparedZipFile::from_data(name, options, bytes).about(name)?;
        self.0.add_prepared_file(file).about(name)
    }

    pub fn finish(self) -> Result<W> {
        Ok(self.0.finish().about("writing the zip")?.into_inner())
    }
}
