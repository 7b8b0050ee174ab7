//! What is known of an image without holding its pixels.

use super::channels::channel_names;
use super::{Georeference, IntensityRange, Picture, PixelSize, Samples, metadata};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// One page of a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// As displayed, after orientation.
    pub width: usize,
    pub height: usize,
    /// Its first three channels are red, green and blue.
    pub colour: bool,
    /// More than 8 bits a sample.
    pub deep: bool,
    /// One for each channel of an image that is neither plain grey nor RGB.
    pub bands: Vec<Band>,
    /// That of a deep image's values. Only a [survey](super::survey) knows it.
    pub range: Option<IntensityRange>,
    /// How many of a TIFF's directories hold its channels.
    pub channel_pages: usize,
    /// Its page is counted with each of those directories as an image.
    pub is_split: bool,
    /// It was saved by a release that read less of a file, so it should be read again.
    pub is_provisional: bool,
    /// Seconds since 1970 on the camera's clock.
    pub taken: Option<i64>,
    /// As an instrument or a map states it.
    pub pixel_size: Option<PixelSize>,
    /// What the file's print density would make it. That is true of a scan, and of little else.
    pub print_size: Option<PixelSize>,
    pub georeference: Option<Arc<Georeference>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Band {
    /// May be empty.
    pub name: String,
    /// Like [`Header::range`].
    pub range: Option<IntensityRange>,
}

impl Header {
    /// With what the picture's pixels tell.
    pub fn measured(self, picture: &Picture) -> Self {
        let deep = !matches!(picture.samples, Samples::U8(_));
        let band = |(channel, name): (usize, &String)| Band {
            name: name.clone(),
            range: if deep { picture.select(&[channel]).intensity_range() } else { None },
        };
        Self {
            width: picture.width,
            height: picture.height,
            colour: if picture.bands.is_empty() { picture.channels == 3 } else { self.colour },
            deep,
            bands: picture.bands.iter().enumerate().map(band).collect(),
            range: picture.intensity_range(),
            ..self
        }
    }

    /// A name for each channel, which may be empty.
    pub fn channel_names(&self) -> Vec<&str> {
        channel_names(self.bands.iter().map(|band| &band.name), if self.colour { 3 } else { 1 })
    }

    /// The headers of a file's pages as they are where each channel that has a directory of its own is an image.
    pub fn split(pages: &[Self]) -> Vec<Self> {
        let parts = |page: &Self| {
            let bands = if page.channel_pages > 1 { Vec::new() } else { page.bands.clone() };
            vec![Self { bands, channel_pages: 1, is_split: true, ..page.clone() }; page.channel_pages.max(1)]
        };
        pages.iter().flat_map(parts).collect()
    }

    /// The header after the stored pixels are turned as that EXIF orientation asks.
    pub(super) fn oriented(self, exif: u8) -> Self {
        if !metadata::TRANSPOSING.contains(&exif) {
            return self;
        }
        Self {
            width: self.height,
            height: self.width,
            pixel_size: self.pixel_size.map(PixelSize::transposed),
            print_size: self.print_size.map(PixelSize::transposed),
            ..self
        }
    }
}
