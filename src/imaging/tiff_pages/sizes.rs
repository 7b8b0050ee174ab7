//! The size of a pixel as microscopes and ImageJ state it, and the density that a TIFF is to be printed at.

use super::directory::Directory;
use super::{geo, stack};
use crate::imaging::PixelSize;
use crate::imaging::pixel_size::{MICRONS_PER_INCH, MICRONS_PER_METRE, microns_in};
use tiff::tags::Tag;

const FEI_TAGS: [Tag; 2] = [Tag::Unknown(34682), Tag::Unknown(34680)];
const ZEISS_SEM: Tag = Tag::Unknown(34118);
const ZEISS_LSM: Tag = Tag::Unknown(34412);
/// A Zeiss SEM states one size as if the image were this wide.
const ZEISS_REFERENCE_WIDTH: f64 = 1024.0;
/// Its sizes in words have four digits, and so are this exact.
const ZEISS_ROUNDING: f64 = 1e-3;
/// Where an LSM's record has the width and the height of a voxel.
const LSM_VOXEL_OFFSETS: [usize; 2] = [40, 48];

/// What an instrument or a map states.
pub fn stated(directory: &Directory) -> Option<PixelSize> {
    [imagej, fei, zeiss_sem, zeiss_lsm, geo::pixel_size].iter().find_map(|read| read(directory))
}

pub fn printed(directory: &Directory) -> Option<PixelSize> {
    let [across, down] = densities(directory)?;
    match directory.number(Tag::ResolutionUnit) {
        None | Some(2) => PixelSize::of_print_density(across, down, MICRONS_PER_INCH),
        Some(3) => PixelSize::of_print_density(across, down, MICRONS_PER_METRE / 100.0),
        Some(_) => None,
    }
}

fn densities(directory: &Directory) -> Option<[f64; 2]> {
    let across = *directory.reals(Tag::XResolution).first()?;
    Some([across, directory.reals(Tag::YResolution).first().copied().unwrap_or(across)])
}

/// The value in the first line that reads `key=value`.
pub fn setting<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    pairs.filter(|(name, _)| name.trim() == key).map(|(_, value)| value.trim()).next()
}

/// Inches do not count: ImageJ takes those from the print density of any file that it opens.
fn imagej(directory: &Directory) -> Option<PixelSize> {
    let description = Some(directory.text(Tag::ImageDescription)).filter(|text| stack::is_imagej(text))?;
    let unit = microns_in(setting(&description, "unit")?)?;
    let unit_down = setting(&description, "yunit").map_or(Some(unit), microns_in)?;
    let [across, down] = densities(directory)?;
    PixelSize::new(unit / across, unit_down / down)
}

fn fei(directory: &Directory) -> Option<PixelSize> {
    let text = FEI_TAGS.map(|tag| directory.text(tag)).concat();
    // Each beam has a section of its own, and this one is of the beam that made the image.
    let scan = text.split_once("[Scan]").map_or(&*text, |(_, scan)| scan);
    let side = |key| Some(setting(scan, key)?.parse::<f64>().ok()? * MICRONS_PER_METRE);
    let width = side("PixelWidth")?;
    PixelSize::new(width, side("PixelHeight").unwrap_or(width))
}

fn zeiss_sem(directory: &Directory) -> Option<PixelSize> {
    let text = directory.text(ZEISS_SEM);
    let width = directory.number(Tag::ImageWidth)? as f64;
    let length = |key| {
        let (value, unit) = setting(&text, key)?.split_once(' ')?;
        Some(value.parse::<f64>().ok()? * microns_in(unit)?)
    };
    let in_metres = text.lines().nth(3).and_then(|line| line.trim().parse::<f64>().ok()).filter(|&size| size > 0.0);
    let exact = in_metres.map(|size| size * MICRONS_PER_METRE * ZEISS_REFERENCE_WIDTH / width);
    let side = match length("Image Pixel Size") {
        Some(rounded) => exact.filter(|exact| (exact / rounded - 1.0).abs() < ZEISS_ROUNDING).unwrap_or(rounded),
        None => exact.or_else(|| Some(length("Width")? / width)).or_else(|| length("Pixel Size"))?,
    };
    PixelSize::new(side, side)
}

fn zeiss_lsm(directory: &Directory) -> Option<PixelSize> {
    let record = directory.bytes(ZEISS_LSM)?;
    let side = |at: usize| Some(f64::from_le_bytes(*record.get(at..)?.first_chunk()?) * MICRONS_PER_METRE);
    let [width, height] = LSM_VOXEL_OFFSETS.map(side);
    PixelSize::new(width?, height?)
}
