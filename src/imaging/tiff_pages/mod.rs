//! TIFF as microscopes, scanners and maps write it: any depth, signed, float, planar, palette, many bands and pages.
//!
//! The file's [`directory`]s make a [`stack`] of layers. Each is a [`raster`] of stored samples, which [`pixels`]
//! interprets. A page is one layer, or several that are its channels.

mod compression;
mod directory;
mod geo;
mod ome;
mod pixels;
mod raster;
mod sizes;
mod stack;

use super::channels::{COLOUR_NAMES, check_count};
use super::decode::{Declared, check_bytes};
use super::mask::Indexed;
use super::{Band, Header, Picture, metadata};
use crate::{Result, error};
use pixels::Pixels;
use stack::{Page, Stack};
use tiff::tags::Tag;

/// Every page becomes an image of the project, and a damaged file can claim any number.
const MAX_PAGES: usize = 20_000;

pub fn recognises(bytes: &[u8]) -> bool {
    [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"].iter().any(|magic| bytes.starts_with(*magic))
}

fn damaged(cause: impl std::fmt::Display) -> crate::Error {
    error!("the TIFF is damaged ({cause}); copy or save it again")
}

/// A file whose list of pages has been read.
pub struct Tiff<'a>(Stack<'a>);

impl<'a> Tiff<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        Stack::of(bytes).map(Self)
    }

    /// With each channel that has a directory of its own as a page.
    pub fn with_channels_as_pages(mut self) -> Self {
        let mut pages = Vec::new();
        for Page { layers, pixel_size, .. } in self.0.pages {
            pages.extend(layers.into_iter().map(|layer| Page { layers: vec![layer], names: Vec::new(), pixel_size }));
        }
        pages.sort_by_key(|page| page.layers[0]);
        self.0.pages = pages;
        self
    }

    fn page(&self, page: usize) -> Result<&Page> {
        self.0.pages.get(page).ok_or_else(|| error!("the TIFF has no page {}", page + 1))
    }

    /// There is at least one.
    fn layers(&self, page: &Page) -> Result<Vec<Pixels<'a>>> {
        let layer = |&index: &usize| Pixels::of(&self.0.layers[index], self.0.is_measured);
        let layers: Vec<Pixels> = page.layers.iter().map(layer).collect::<Result<_>>()?;
        check_bytes(layers.iter().map(|layer| layer.raster.bytes()).sum())?;
        Ok(layers)
    }

    pub fn declared(&self) -> Result<Vec<Declared>> {
        let first = &self.0.layers[0].directory;
        let size_of_first = sizes::stated(first);
        let declared = |page: &Page| {
            let layers = self.layers(page)?;
            let raster = &layers[0].raster;
            let directory = &raster.directory;
            let names = band_names(layers.iter().flat_map(Pixels::channel_names).collect(), page, &layers[0]);
            let is_turned = (2..=8).contains(&orientation(&layers[0]));
            let header = Header {
                width: raster.width,
                height: raster.height,
                colour: layers[0].is_colour(),
                deep: raster.is_deep(),
                bands: names.into_iter().map(|name| Band { name, range: None }).collect(),
                channel_pages: layers.len(),
                taken: metadata::seconds(directory.text(Tag::DateTime).as_bytes()),
                // A stack often states its pixel size on the first page alone.
                pixel_size: page.pixel_size.or_else(|| sizes::stated(directory)).or(size_of_first),
                print_size: sizes::printed(directory),
                // It places the pixels as they are stored.
                georeference: geo::georeference(directory).filter(|_| !is_turned).map(Into::into),
                ..Header::default()
            };
            let is_unsettled = layers.iter().any(Pixels::is_unsettled);
            Ok(Declared { header: header.oriented(orientation(&layers[0])), is_unsettled })
        };
        self.0.pages.iter().map(declared).collect()
    }

    pub fn decode(&self, page: usize) -> Result<Picture> {
        let page = self.page(page)?;
        let layers = self.layers(page)?;
        let mut picture = Picture::stacked(layers.iter().map(Pixels::picture).collect::<Result<_>>()?)?;
        picture.bands = band_names(picture.bands, page, &layers[0]);
        Ok(picture.oriented(orientation(&layers[0])))
    }

    /// Refuses a page of too many channels before its pixels are read.
    pub fn check_channels(&self, page: usize) -> Result<()> {
        check_count(self.layers(self.page(page)?)?.iter().map(|layer| layer.channel_names().len()).sum())
    }
}

/// The stored values of all the page's channels, alpha too, with the palette if the first is an index into one.
pub fn decode_indexed(bytes: &[u8], page: usize) -> Result<Indexed> {
    let tiff = Tiff::open(bytes)?;
    let layers = tiff.layers(tiff.page(page)?)?;
    let mut stored: Vec<Indexed> = layers.iter().map(Pixels::stored).collect::<Result<_>>()?;
    let palette = stored[0].palette.take().filter(|_| layers.len() == 1);
    let picture = Picture::stacked(stored.into_iter().map(|layer| layer.picture).collect())?;
    Ok(Indexed { picture: picture.oriented(orientation(&layers[0])), palette })
}

fn orientation(layer: &Pixels) -> u8 {
    layer.raster.directory.number(Tag::Orientation).map_or(metadata::UPRIGHT, |exif| exif as u8)
}

/// The channels' `names` with those that the file gives, or none at all for a grey or RGB image.
fn band_names(mut names: Vec<String>, page: &Page, first: &Pixels) -> Vec<String> {
    if names.len() == 1 || names == COLOUR_NAMES {
        return Vec::new();
    }
    if page.names.len() == names.len() {
        names.clone_from(&page.names);
    }
    for (sample, name) in ome::gdal_band_names(&first.raster.directory) {
        if let Some(own) = names.get_mut(sample) {
            *own = name;
        }
    }
    names
}
