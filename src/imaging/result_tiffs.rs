//! Results as TIFFs that other programs place and colour: masks for GIS programs, and probabilities for those and Fiji.

use super::encode::write_density;
use super::mask::{IDS, UNLABELLED};
use super::{Georeference, Mask, PixelSize, Plane};
use crate::{Context, Result};
use flate2::write::ZlibEncoder;
use std::io::{Cursor, Seek, Write};
use tiff::TiffResult;
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKindStandard};
use tiff::tags::{CompressionMethod, ExtraSamples, PhotometricInterpretation, PlanarConfiguration, SampleFormat, Tag};

/// A strip is about this many pixels, so that a part of a large mask can be read by itself.
const STRIP_PIXELS: usize = 1 << 18;
const GDAL_METADATA: Tag = Tag::Unknown(42112);
const IMAGEJ_COUNTS: Tag = Tag::Unknown(50838);
const IMAGEJ_METADATA: Tag = Tag::Unknown(50839);

pub(super) type Page<'a, W> = DirectoryEncoder<'a, W, TiffKindStandard>;

/// A palette GeoTIFF, in which unlabelled pixels have no data.
pub fn mask_geotiff(
    mask: &Mask,
    colours: impl IntoIterator<Item = (u8, [u8; 3])>,
    map: &Georeference,
) -> Result<Vec<u8>> {
    let mut palette = [[0_u16; IDS]; 3];
    for (id, colour) in colours {
        for (levels, level) in palette.iter_mut().zip(colour) {
            levels[usize::from(id)] = u16::from_be_bytes([level; 2]);
        }
    }
    let mut file = Cursor::new(Vec::new());
    let mut write = || -> TiffResult<()> {
        let mut encoder = TiffEncoder::new(&mut file)?;
        let mut page = encoder.image_directory()?;
        let rows = STRIP_PIXELS.div_ceil(mask.width);
        let mut strips = Vec::new();
        for strip in mask.data.chunks(rows * mask.width) {
            let mut packer = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
            packer.write_all(strip)?;
            let packed = packer.finish()?;
            strips.push((page.write_data(&packed[..])? as u32, packed.len() as u32));
        }
        write_layout(&mut page, (mask.width, mask.height), rows, &strips)?;
        page.write_tag(Tag::Compression, CompressionMethod::Deflate)?;
        page.write_tag(Tag::PhotometricInterpretation, PhotometricInterpretation::RGBPalette)?;
        page.write_tag(Tag::SamplesPerPixel, 1_u16)?;
        page.write_tag(Tag::BitsPerSample, 8_u16)?;
        page.write_tag(Tag::ColorMap, palette.as_flattened())?;
        page.write_tag(Tag::GdalNodata, UNLABELLED.to_string().as_str())?;
        write_georeference(&mut page, map)?;
        page.finish()
    };
    write().about("writing a TIFF")?;
    Ok(file.into_inner())
}

/// The probabilities of one class, in parts of `u16::MAX`.
pub struct ProbabilityChannel<'a> {
    pub name: &'a str,
    pub colour: [u8; 3],
    pub values: &'a Plane<u16>,
}

/// Floats from 0 to 1: on a map the bands of a GeoTIFF, and otherwise the channels of an ImageJ hyperstack.
pub fn write_probabilities(
    out: impl Write + Seek,
    channels: &[ProbabilityChannel],
    pixel_size: Option<PixelSize>,
    map: Option<&Georeference>,
) -> Result<()> {
    let size = (channels[0].values.width, channels[0].values.height);
    let write = || -> TiffResult<()> {
        let mut encoder = TiffEncoder::new(out)?;
        let mut first = encoder.image_directory()?;
        // ImageJ expects the planes one after the other.
        let planes: Vec<(u32, u32)> =
            channels.iter().map(|channel| write_plane(&mut first, channel.values)).collect::<TiffResult<_>>()?;
        if let Some(map) = map {
            describe_floats(&mut first, size, &planes)?;
            first.write_tag(GDAL_METADATA, band_names(channels).as_str())?;
            write_georeference(&mut first, map)?;
            return first.finish();
        }
        describe_floats(&mut first, size, &planes[..1])?;
        describe_hyperstack(&mut first, channels, pixel_size)?;
        first.finish()?;
        for plane in planes[1..].chunks(1) {
            let mut page = encoder.image_directory()?;
            describe_floats(&mut page, size, plane)?;
            page.finish()?;
        }
        Ok(())
    };
    write().about("writing a TIFF")
}

/// Returns its offset and its bytes.
fn write_plane<W: Write + Seek>(page: &mut Page<W>, plane: &Plane<u16>) -> TiffResult<(u32, u32)> {
    let mut start = None;
    for values in plane.data.chunks(STRIP_PIXELS) {
        let floats: Vec<f32> = values.iter().map(|&value| f32::from(value) / f32::from(u16::MAX)).collect();
        start.get_or_insert(page.write_data(&floats[..])?);
    }
    Ok((start.unwrap_or(0).try_into()?, (size_of::<f32>() * plane.data.len()).try_into()?))
}

/// Each strip is given by its offset and its bytes.
pub(super) fn write_layout<W: Write + Seek>(
    page: &mut Page<W>,
    (width, height): (usize, usize),
    rows_per_strip: usize,
    strips: &[(u32, u32)],
) -> TiffResult<()> {
    let (offsets, bytes): (Vec<u32>, Vec<u32>) = strips.iter().copied().unzip();
    page.write_tag(Tag::ImageWidth, width as u32)?;
    page.write_tag(Tag::ImageLength, height as u32)?;
    page.write_tag(Tag::RowsPerStrip, rows_per_strip as u32)?;
    page.write_tag(Tag::StripOffsets, &offsets[..])?;
    page.write_tag(Tag::StripByteCounts, &bytes[..])
}

fn describe_floats<W: Write + Seek>(page: &mut Page<W>, size: (usize, usize), planes: &[(u32, u32)]) -> TiffResult<()> {
    let bands = planes.len();
    write_layout(page, size, size.1, planes)?;
    page.write_tag(Tag::Compression, CompressionMethod::None)?;
    page.write_tag(Tag::PhotometricInterpretation, PhotometricInterpretation::BlackIsZero)?;
    page.write_tag(Tag::SamplesPerPixel, bands as u16)?;
    page.write_tag(Tag::BitsPerSample, &vec![32_u16; bands][..])?;
    page.write_tag(Tag::SampleFormat, &vec![SampleFormat::IEEEFP; bands][..])?;
    if bands > 1 {
        page.write_tag(Tag::PlanarConfiguration, PlanarConfiguration::Planar)?;
        page.write_tag(Tag::ExtraSamples, &vec![ExtraSamples::Unspecified; bands - 1][..])?;
    }
    Ok(())
}

/// With each channel's name, colour and range.
fn describe_hyperstack<W: Write + Seek>(
    page: &mut Page<W>,
    channels: &[ProbabilityChannel],
    pixel_size: Option<PixelSize>,
) -> TiffResult<()> {
    let count = channels.len();
    let unit = if pixel_size.is_some() { "unit=micron\n" } else { "" };
    let description = format!(
        "ImageJ=1.54\nimages={count}\nchannels={count}\nhyperstack=true\nmode=composite\n{unit}min=0.0\nmax=1.0\n"
    );
    page.write_tag(Tag::ImageDescription, description.as_str())?;
    if let Some(size) = pixel_size {
        write_density(page, size)?;
    }
    // A list of the kinds of blocks and how many there are of each, and then the blocks, in the file's byte order.
    let code = |name: &[u8; 4]| u32::from_be_bytes(*name);
    let contents = [code(b"IJIJ"), code(b"labl"), count as u32, code(b"rang"), 1, code(b"luts"), count as u32];
    let label = |channel: &ProbabilityChannel| channel.name.encode_utf16().flat_map(u16::to_ne_bytes).collect();
    let ramp = |top: u8| (0..=255).map(move |level| (level * u16::from(top) / 255) as u8);
    let mut blocks: Vec<Vec<u8>> = vec![bytemuck::cast_slice(&contents).into()];
    blocks.extend(channels.iter().map(label));
    blocks.push(bytemuck::cast_slice(&[0.0_f64, 1.0].repeat(count)).into());
    blocks.extend(channels.iter().map(|channel| channel.colour.into_iter().flat_map(ramp).collect()));
    page.write_tag(IMAGEJ_COUNTS, &Vec::from_iter(blocks.iter().map(|block| block.len() as u32))[..])?;
    page.write_tag(IMAGEJ_METADATA, &blocks.concat()[..])
}

/// GDAL escapes the text of an item twice.
fn band_names(channels: &[ProbabilityChannel]) -> String {
    let escape = |letter: char| match letter {
        _ if letter.is_ascii_alphanumeric() || " -_.".contains(letter) => letter.to_string(),
        _ => format!("&amp;#{};", u32::from(letter)),
    };
    let item = |(band, channel): (usize, &ProbabilityChannel)| {
        let name: String = channel.name.chars().map(escape).collect();
        format!(r#"<Item name="DESCRIPTION" sample="{band}" role="description">{name}</Item>"#)
    };
    format!("<GDALMetadata>{}</GDALMetadata>", String::from_iter(channels.iter().enumerate().map(item)))
}

fn write_georeference<W: Write + Seek>(page: &mut Page<W>, map: &Georeference) -> TiffResult<()> {
    let reals = [
        (Tag::ModelPixelScaleTag, &map.pixel_scale),
        (Tag::ModelTiepointTag, &map.tie_points),
        (Tag::ModelTransformationTag, &map.transformation),
        (Tag::GeoDoubleParamsTag, &map.doubles),
    ];
    for (tag, values) in reals.into_iter().filter(|(_, values)| !values.is_empty()) {
        page.write_tag(tag, &values[..])?;
    }
    if !map.keys.is_empty() {
        page.write_tag(Tag::GeoKeyDirectoryTag, &map.keys[..])?;
    }
    if !map.names.is_empty() {
        page.write_tag(Tag::GeoAsciiParamsTag, map.names.as_str())?;
    }
    Ok(())
}
