//! Every file is written here, by an encoder other than our reader's.

use crate::support::*;
use image::{DynamicImage, ImageEncoder, ImageFormat, RgbImage};
use std::io::Cursor;
use textonic::imaging::mask::{MaskFile, MaskValue};
use textonic::imaging::{self, Picture, Samples, look::Look};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

const WIDTH: usize = 20;
const HEIGHT: usize = 18;

fn colours() -> Vec<u8> {
    (0..WIDTH * HEIGHT).flat_map(|at| [at % WIDTH / 2 * 20, at / WIDTH / 2 * 25, 90].map(|value| value as u8)).collect()
}

fn encoded(format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    DynamicImage::from(RgbImage::from_raw(WIDTH as u32, HEIGHT as u32, colours()).unwrap())
        .write_to(&mut file, format)
        .unwrap();
    file.into_inner()
}

#[track_caller]
fn assert_decodes(file: &[u8], expected: &[u8], within: f32) {
    let picture = imaging::decode(file, 0).unwrap();
    let header = imaging::headers(file).unwrap().remove(0);
    assert_eq!((header.width, header.height, header.colour), (picture.width, picture.height, picture.channels == 3));
    let difference: u32 = itertools::zip_eq(picture.to_bytes(None), expected)
        .map(|(found, expected)| u32::from(found.abs_diff(*expected)))
        .sum();
    assert!(
        difference as f32 <= within * expected.len() as f32,
        "off by {}",
        difference as f32 / expected.len() as f32
    );
}

#[test]
fn common_formats_are_recognised_by_content() {
    for format in [ImageFormat::Png, ImageFormat::Bmp, ImageFormat::Gif, ImageFormat::WebP, ImageFormat::Pnm] {
        assert!(imaging::is_image(&encoded(format)[..32]));
        assert_decodes(&encoded(format), &colours(), 0.0);
    }
    assert!(!imaging::is_image(b"BMW parts list") && !imaging::is_image(b"P1ease read"));
}

fn jpeg(
    pixels: &[u8],
    size: (usize, usize),
    kind: jpeg_encoder::ColorType,
    prepare: impl FnOnce(&mut jpeg_encoder::Encoder<&mut Vec<u8>>),
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut file, 100);
    prepare(&mut encoder);
    encoder.encode(pixels, size.0 as u16, size.1 as u16, kind).unwrap();
    file
}

#[test]
fn progressive_and_cmyk_jpegs_decode_and_cut_ones_are_refused() {
    let progressive =
        jpeg(&colours(), (WIDTH, HEIGHT), jpeg_encoder::ColorType::Rgb, |encoder| encoder.set_progressive(true));
    assert_decodes(&progressive, &colours(), 2.0);
    let inks: Vec<u8> = colours().chunks(3).flat_map(|rgb| [255 - rgb[0], 255 - rgb[1], 255 - rgb[2], 0]).collect();
    assert_decodes(&jpeg(&inks, (WIDTH, HEIGHT), jpeg_encoder::ColorType::Cmyk, |_| ()), &colours(), 2.0);
    assert_refused(imaging::decode(&progressive[..progressive.len() - 30], 0), "cut short");
}

/// A little-endian TIFF of one page.
fn tiff(tags: &[(u16, &[u32])], chunks: &[Vec<u8>]) -> Vec<u8> {
    let page = tiff_writer::Page::new(WIDTH, HEIGHT, chunks.into());
    tags.iter().fold(page, |page, (tag, numbers)| page.with(*tag, numbers)).file()
}

#[test]
fn tiffs_of_every_layout_decode() {
    let rgb: [(u16, &[u32]); 3] = [(258, &[8, 8, 8]), (262, &[2]), (277, &[3])];
    let planes: Vec<Vec<u8>> = (0..3).map(|channel| colours().into_iter().skip(channel).step_by(3).collect()).collect();
    assert_decodes(&tiff(&[&rgb[..], &[(284, &[2])]].concat(), &planes), &colours(), 0.0);
    let tile = |(top, left): (usize, usize)| {
        itertools::iproduct!(top..top + 16, left..left + 16, 0..3)
            .map(|(y, x, c)| colours()[(y.min(HEIGHT - 1) * WIDTH + x.min(WIDTH - 1)) * 3 + c])
            .collect()
    };
    let tiles: Vec<Vec<u8>> = itertools::iproduct!([0, 16], [0, 16]).map(tile).collect();
    assert_decodes(&tiff(&[&rgb[..], &[(322, &[16]), (323, &[16])]].concat(), &tiles), &colours(), 0.0);

    let of_channel = |(channel, tile): (usize, &Vec<u8>)| tile.iter().copied().skip(channel).step_by(3).collect();
    let tiled_planes: Vec<Vec<u8>> = itertools::iproduct!(0..3, &tiles).map(of_channel).collect();
    let layout: [(u16, &[u32]); 3] = [(284, &[2]), (322, &[16]), (323, &[16])];
    assert_decodes(&tiff(&[rgb, layout].concat(), &tiled_planes), &colours(), 0.0);

    let twelve_bits = tiff(&[(258, &[12]), (262, &[1])], &[[0xAB, 0xC1, 0x23].repeat(WIDTH * HEIGHT / 2)]);
    assert_eq!(
        imaging::decode(&twelve_bits, 0).unwrap().samples,
        Samples::U16([0xABC, 0x123].repeat(WIDTH * HEIGHT / 2))
    );
    let table: Vec<u32> = (0..48).map(|at| at * 5 * 257).collect();
    let indexed = tiff(&[(258, &[4]), (262, &[3]), (320, &table)], &[vec![0x29; WIDTH * HEIGHT / 2]]);
    assert_decodes(&indexed, &[10, 90, 170, 45, 125, 205].repeat(WIDTH * HEIGHT / 2), 0.0);
    assert_eq!(
        MaskFile::decode(&indexed).unwrap().values.iter().map(|value| value.0).collect::<Vec<_>>(),
        [2, 9].map(MaskValue::Id)
    );
}

#[test]
fn a_bigtiff_s_pages_keep_their_depth_and_pixel_size() {
    use tiff::encoder::{Rational, TiffEncoder, colortype};
    let (words, mut file): (Vec<u16>, _) = ((0..12).map(|at| 1000 + 9 * at).collect(), Cursor::new(Vec::new()));
    let mut encoder = TiffEncoder::new_big(&mut file).unwrap();
    let mut first = encoder.new_image::<colortype::Gray16>(4, 3).unwrap();
    first.resolution(tiff::tags::ResolutionUnit::None, Rational { n: 2, d: 1 });
    first.encoder().write_tag(tiff::tags::Tag::ImageDescription, "ImageJ=1.54\nunit=um").unwrap();
    first.write_data(&words).unwrap();
    encoder.write_image::<colortype::GrayI16>(2, 1, &[-300, 5]).unwrap();
    encoder.write_image::<colortype::Gray32Float>(1, 2, &[0.25, 1e-9]).unwrap();
    let file = file.into_inner();
    let pages: Vec<Picture> = (0..3).map(|page| imaging::decode(&file, page).unwrap()).collect();
    assert_eq!(
        pages.iter().map(|page| page.samples.clone()).collect::<Vec<_>>(),
        [Samples::U16(words), Samples::F32(vec![-300.0, 5.0]), Samples::F32(vec![0.25, 1e-9])]
    );
    assert_eq!(
        imaging::headers(&file)
            .unwrap()
            .iter()
            .map(|header| (header.width, header.pixel_size.map(|size| size.width)))
            .collect::<Vec<_>>(),
        [4, 2, 1].map(|width| (width, Some(0.5)))
    );
    let shown = Look::Plain.render(&pages[0], &pages[0]);
    assert_eq!((shown[0], shown[44]), (0, 255), "a dim 16-bit image is shown with contrast");
}

#[test]
fn pngs_of_every_depth_decode() {
    let file = |kind, depth, data: &[u8], palette: &[u8]| {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, 2, 1);
        encoder.set_color(kind);
        encoder.set_depth(depth);
        if !palette.is_empty() {
            encoder.set_palette(palette);
        }
        encoder.write_header().unwrap().write_image_data(data).unwrap();
        imaging::decode(&file, 0).unwrap().samples
    };
    use png::{BitDepth, ColorType};
    assert_eq!(file(ColorType::Grayscale, BitDepth::One, &[0x40], &[]), Samples::U8(vec![0, 255]));
    assert_eq!(
        file(ColorType::GrayscaleAlpha, BitDepth::Sixteen, &[1, 2, 0, 0, 3, 4, 9, 9], &[]),
        Samples::U16(vec![258, 772])
    );
    assert_eq!(
        file(ColorType::Indexed, BitDepth::Two, &[0x40], &[1, 2, 3, 4, 5, 6]),
        Samples::U8(vec![4, 5, 6, 1, 2, 3])
    );
    assert_eq!(
        file(ColorType::Rgba, BitDepth::Eight, &[1, 2, 3, 0, 5, 6, 7, 255], &[]),
        Samples::U8(vec![1, 2, 3, 5, 6, 7])
    );
}

pub fn sun_raster(depth: u32, kind: u32, palette: &[u8], body: &[u8]) -> Vec<u8> {
    let header =
        [0x59A6_6A95, 3, 2, depth, body.len() as u32, kind, u32::from(!palette.is_empty()), palette.len() as u32];
    [header.map(u32::to_be_bytes).as_flattened(), palette, body].concat()
}

#[test]
fn sun_rasters_decode() {
    assert_decodes(&sun_raster(8, 1, &[], &[1, 2, 3, 0, 4, 5, 6, 0]), &[1, 2, 3, 4, 5, 6], 0.0);
    assert_decodes(&sun_raster(8, 2, &[], &[0x80, 3, 7, 0x80, 0, 5, 6, 0]), &[7, 7, 7, 0x80, 5, 6], 0.0);
    assert_decodes(&sun_raster(1, 1, &[], &[0xA0, 0, 0x40, 0]), &[0, 255, 0, 255, 0, 255], 0.0);
    assert_decodes(
        &sun_raster(8, 1, &[9, 1, 8, 2, 7, 3], &[1, 0, 1, 0].repeat(2)),
        &[1, 2, 3, 9, 8, 7, 1, 2, 3].repeat(2),
        0.0,
    );
    assert_decodes(&sun_raster(24, 1, &[], &[3, 2, 1, 3, 2, 1, 3, 2, 1, 0].repeat(2)), &[1, 2, 3].repeat(6), 0.0);
    assert_refused(imaging::decode(&sun_raster(8, 1, &[], &[1]), 0), "cut short");
}

#[test]
fn all_eight_orientations_line_up_for_images_and_masks() {
    let stored = RgbImage::from_raw(WIDTH as u32, HEIGHT as u32, colours()).unwrap();
    for exif in 1..=8 {
        let mut upright = DynamicImage::from(stored.clone());
        upright.apply_orientation(image::metadata::Orientation::from_exif(exif).unwrap());
        let block = [b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0", &[exif, 0, 0, 0, 0, 0, 0, 0][..]].concat();
        assert_decodes(
            &jpeg(&colours(), (WIDTH, HEIGHT), jpeg_encoder::ColorType::Rgb, |encoder| {
                encoder.add_exif_metadata(&block).unwrap()
            }),
            upright.as_bytes(),
            2.0,
        );
        for prefix in [&b""[..], b"Exif\0\0"] {
            let mut webp = Vec::new();
            let mut encoder = image::codecs::webp::WebPEncoder::new_lossless(&mut webp);
            encoder.set_exif_metadata([prefix, &block].concat()).unwrap();
            stored.write_with_encoder(encoder).unwrap();
            assert_decodes(&webp, upright.as_bytes(), 0.0);
        }
        let turned = tiff(&[(258, &[8, 8, 8]), (262, &[2]), (274, &[exif.into()]), (277, &[3])], &[colours()]);
        assert_decodes(&turned, upright.as_bytes(), 0.0);
        let mask = MaskFile::decode(&turned).unwrap();
        assert_eq!(
            mask.pixels.data.iter().flat_map(|&slot| mask.values[usize::from(slot)].1.unwrap()).collect::<Vec<_>>(),
            upright.as_bytes()
        );
    }
}

#[test]
fn an_image_past_the_limit_is_refused_from_its_header() {
    assert_refused(imaging::headers(b"P5 20000 20000 255 "), "past the limit of 150 million");
    assert_refused(
        imaging::headers(b"P6 14000 10000 65535 ").and(imaging::headers(
            b"P7\nWIDTH 14000\nHEIGHT 10000\nDEPTH 4\nMAXVAL 65535\nTUPLTYPE RGB_ALPHA\nENDHDR\n",
        )),
        "limit of 1 GB",
    );
    assert_refused(imaging::headers(b"\0\0\0\x18ftypheic"), "save the image as PNG");
}

#[test]
fn a_further_band_under_a_predictor_does_not_garble_the_colours() {
    let rows = colours();
    let differences = |extras: usize| {
        let of_row = |row: &[u8]| {
            let pixels: Vec<u8> = row.chunks(3).flat_map(|rgb| [rgb, &vec![7; extras]].concat()).collect();
            let before = |at: usize| at.checked_sub(3 + extras).map_or(0, |before| pixels[before]);
            (0..pixels.len()).map(|at| pixels[at].wrapping_sub(before(at))).collect::<Vec<u8>>()
        };
        rows.chunks(3 * WIDTH).flat_map(of_row).collect::<Vec<u8>>()
    };
    let file = |extras: usize| {
        let bits = vec![8; 3 + extras];
        let kinds = vec![0; extras];
        tiff(
            &[(258, &bits), (262, &[2]), (277, &[bits.len() as u32]), (317, &[2]), (338, &kinds)],
            &[differences(extras)],
        )
    };
    for extras in [1, 2] {
        let expected = colours().chunks(3).flat_map(|rgb| [rgb, &vec![7; extras]].concat()).collect();
        assert_eq!(imaging::decode(&file(extras), 0).unwrap().samples, Samples::U8(expected));
    }
}

#[test]
fn thumbnails_and_masks_between_the_pages_of_a_tiff_hide_none() {
    use tiff::encoder::{TiffEncoder, colortype::Gray8};
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    for level in 0..6 {
        let mut page = encoder.new_image::<Gray8>(1, 1).unwrap();
        page.encoder().write_tag(tiff::tags::Tag::NewSubfileType, [0_u32, 1, 0, 4, 0, 5][usize::from(level)]).unwrap();
        page.write_data(&[level]).unwrap();
    }
    let file = file.into_inner();
    let pages = 0..imaging::headers(&file).unwrap().len();
    let levels: Vec<u8> = pages.flat_map(|page| imaging::decode(&file, page).unwrap().to_bytes(None)).collect();
    assert_eq!(levels, [0, 2, 4]);
}

#[test]
fn a_tiff_whose_pages_run_in_a_circle_is_refused() {
    let mut file = tiff(&[(258, &[8]), (262, &[1])], &[vec![0; WIDTH * HEIGHT]]);
    let end = file.len() - 4;
    file.copy_within(4..8, end);
    assert_refused(imaging::headers(&file), "damaged");
}

#[test]
fn the_range_of_a_colour_image_comes_from_all_its_channels() {
    for width in [100, 330, 1000] {
        let picture = Picture::new(width, 330, Samples::F32([5.0, 900.0, 70.0].repeat(width * 330))).unwrap();
        assert_eq!(picture.intensity_range().unwrap().white, 900.0, "{width} wide");
    }
}
