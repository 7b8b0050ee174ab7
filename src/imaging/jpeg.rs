//! JPEG files, through the same decoder that reads JPEG strips in a TIFF.

use super::decode::unreadable;
use super::picture::check_size;
use super::{Header, Picture, Samples, metadata};
use crate::{Result, ensure};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

type Decoder<'a> = JpegDecoder<ZCursor<&'a [u8]>>;

/// Every marker is this byte and one more. It may also be repeated before a marker, as padding.
const MARKER: u8 = 0xFF;
const START_OF_IMAGE: u8 = 0xD8;
const END_OF_IMAGE: u8 = 0xD9;
const START_OF_SCAN: u8 = 0xDA;

pub fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(&[MARKER, START_OF_IMAGE, MARKER])
}

/// The header is that of the pixels as they are stored.
fn open(bytes: &[u8]) -> Result<(Decoder<'_>, Header)> {
    ensure!(is_whole(bytes), "the JPEG is cut short; copy the file again");
    let options = DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = Decoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(unreadable)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_size(width as u64, height as u64)?;
    let colour = decoder.input_colorspace() != Some(ColorSpace::Luma);
    decoder.set_options(options.jpeg_set_out_colorspace(if colour { ColorSpace::RGB } else { ColorSpace::Luma }));
    Ok((decoder, Header { width, height, colour, ..Header::default() }))
}

pub fn header(bytes: &[u8]) -> Result<Header> {
    let (decoder, header) = open(bytes)?;
    let taken = decoder.exif().cloned().and_then(metadata::capture_time);
    Ok(Header { taken, ..header }.oriented(metadata::orientation(decoder.exif())))
}

pub fn decode(bytes: &[u8]) -> Result<Picture> {
    let (mut decoder, Header { width, height, .. }) = open(bytes)?;
    let picture = Picture::new(width, height, Samples::U8(decoder.decode().map_err(unreadable)?))?;
    Ok(picture.oriented(metadata::orientation(decoder.exif())))
}

/// The decoder fills a truncated JPEG with grey, which would pass for texture, so look for the end marker.
fn is_whole(bytes: &[u8]) -> bool {
    let mut at = 2;
    // Step over the segments before the scan: an embedded thumbnail has an end marker of its own.
    while let Some(&[MARKER, marker, high, low]) = bytes.get(at..at + 4) {
        match marker {
            START_OF_SCAN => break,
            MARKER => at += 1,
            _ => at += 2 + usize::from(u16::from_be_bytes([high, low])),
        }
    }
    bytes.get(at..).is_some_and(|scan| scan.windows(2).rev().any(|pair| pair == [MARKER, END_OF_IMAGE]))
}
