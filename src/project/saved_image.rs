//! The JSON of a project's `images` records. The names here are the format, and do not follow the engine's.

use super::ImageEntry;
use super::saved_settings::SavedRange;
use crate::imaging::{Band, Georeference, Header, MAX_PIXELS, PixelSize};
use crate::measure::{Calibration, SizeSource};
use crate::{Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct SavedImage {
    name: String,
    pages: u32,
    width: u32,
    height: u32,
    colour: bool,
    deep: bool,
    taken: Option<i64>,
    /// Only in records without `file`. It may be an instrument's, or come from a print density.
    #[serde(skip_serializing_if = "Option::is_none")]
    microns_per_pixel: Option<f64>,
    group: Option<String>,
    excluded: bool,
    /// Format 1 has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<SavedFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    given_size: Option<SavedCalibration>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedCalibration {
    Typed([f64; 2]),
    ScaleBar([f64; 2]),
    PrintDensity([f64; 2]),
}

impl SavedCalibration {
    fn of(Calibration { size, source }: Calibration) -> Self {
        let sides = [size.width, size.height];
        match source {
            SizeSource::ScaleBar => Self::ScaleBar(sides),
            SizeSource::PrintDensity => Self::PrintDensity(sides),
            _ => Self::Typed(sides),
        }
    }

    fn restore(self) -> Option<Calibration> {
        let ([width, height], source) = match self {
            Self::Typed(sides) => (sides, SizeSource::Typed),
            Self::ScaleBar(sides) => (sides, SizeSource::ScaleBar),
            Self::PrintDensity(sides) => (sides, SizeSource::PrintDensity),
        };
        Some(Calibration { size: PixelSize::new(width, height)?, source })
    }
}

/// The values of GeoTIFF's six tags.
#[derive(Serialize, Deserialize)]
struct SavedGeoreference {
    pixel_scale: Vec<f64>,
    tie_points: Vec<f64>,
    transformation: Vec<f64>,
    keys: Vec<u16>,
    doubles: Vec<f64>,
    names: String,
}

impl SavedGeoreference {
    fn of(Georeference { pixel_scale, tie_points, transformation, keys, doubles, names }: Georeference) -> Self {
        Self { pixel_scale, tie_points, transformation, keys, doubles, names }
    }

    fn restore(self) -> Georeference {
        let Self { pixel_scale, tie_points, transformation, keys, doubles, names } = self;
        Georeference { pixel_scale, tie_points, transformation, keys, doubles, names }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SavedFile {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    bands: Vec<SavedBand>,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<SavedRange>,
    channel_pages: usize,
    split: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pixel_size: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    print_size: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    georeference: Option<SavedGeoreference>,
}

#[derive(Serialize, Deserialize)]
struct SavedBand {
    name: String,
    range: Option<SavedRange>,
}

impl SavedImage {
    pub fn of(ImageEntry { name, pages, header, group, excluded, calibration }: ImageEntry) -> Self {
        let sides = |size: PixelSize| [size.width, size.height];
        let band = |Band { name, range }| SavedBand { name, range: range.map(SavedRange::of) };
        let file = SavedFile {
            bands: header.bands.into_iter().map(band).collect(),
            range: header.range.map(SavedRange::of),
            channel_pages: header.channel_pages,
            split: header.is_split,
            pixel_size: header.pixel_size.map(sides),
            print_size: header.print_size.map(sides),
            georeference: header.georeference.as_deref().cloned().map(SavedGeoreference::of),
        };
        Self {
            name,
            pages,
            width: header.width as u32,
            height: header.height as u32,
            colour: header.colour,
            deep: header.deep,
            taken: header.taken,
            microns_per_pixel: header.print_size.filter(|_| header.is_provisional).map(|size| size.width),
            group,
            excluded,
            file: (!header.is_provisional).then_some(file),
            given_size: calibration.map(SavedCalibration::of),
        }
    }

    pub fn restore(self) -> Result<ImageEntry> {
        let pixels = u64::from(self.width) * u64::from(self.height);
        ensure!((1..=MAX_PIXELS).contains(&pixels), "damaged: an impossible size");
        // Format 1 counted every directory of a TIFF as an image, and took any density for the size of a pixel.
        let is_provisional = self.file.is_none() && may_be_tiff(&self.name);
        let print_size = self.microns_per_pixel.map(|side| [side; 2]);
        let file = self.file.unwrap_or(SavedFile { split: is_provisional, print_size, ..SavedFile::default() });
        let size = |[width, height]: [f64; 2]| PixelSize::new(width, height);
        let band = |SavedBand { name, range }| Band { name, range: range.map(SavedRange::restore) };
        let header = Header {
            width: self.width as usize,
            height: self.height as usize,
            colour: self.colour,
            deep: self.deep,
            bands: file.bands.into_iter().map(band).collect(),
            range: file.range.map(SavedRange::restore),
            channel_pages: file.channel_pages,
            is_split: file.split,
            is_provisional,
            taken: self.taken,
            pixel_size: file.pixel_size.and_then(size),
            print_size: file.print_size.and_then(size),
            georeference: file.georeference.map(|saved| saved.restore().into()),
        };
        let calibration = self.given_size.and_then(SavedCalibration::restore);
        Ok(ImageEntry {
            name: self.name,
            pages: self.pages,
            header,
            group: self.group,
            excluded: self.excluded,
            calibration,
        })
    }
}

/// Any name but one that promises another format, as instruments have extensions of their own.
fn may_be_tiff(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    !crate::imaging::is_image_name(&name) || [".tif", ".tiff", ".btf"].iter().any(|end| name.ends_with(end))
}
