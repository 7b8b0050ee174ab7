//! Files as microscopes and maps write them: codings, channels, empty pixels and pixel sizes.

use crate::support::tiff_writer::{self, Page, Value, ome};
use crate::support::*;
use itertools::{Itertools, iproduct};
use std::io::Write;
use textonic::features::{FeatureConfig, Scale};
use textonic::imaging::{self, Header, IntensityRange, Picture, PixelSize, Samples};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

const WIDTH: usize = 20;
const HEIGHT: usize = 18;
const PIXELS: usize = WIDTH * HEIGHT;

fn page(bytes: Vec<u8>) -> Page {
    Page::new(WIDTH, HEIGHT, vec![bytes])
}

fn ramp() -> Vec<u8> {
    (0..PIXELS).map(|at| (at * 7 % 251) as u8).collect()
}

fn checks() -> Vec<u8> {
    (0..PIXELS).map(|at| 255 * ((at % WIDTH / 7 + at / WIDTH / 6) % 2) as u8).collect()
}

fn hex(digits: &str) -> Vec<u8> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

fn picture(file: &[u8]) -> Picture {
    imaging::decode(file, 0).unwrap()
}

fn header(file: &[u8]) -> Header {
    imaging::survey(file).unwrap().0.remove(0)
}

fn empty_pixels(picture: &Picture) -> Vec<usize> {
    picture.empty_pixels().map(|empty| empty.data.iter().positions(|&is_empty| is_empty).collect()).unwrap_or_default()
}

/// [`checks`] in each compression. The bytes that are written out are what libtiff, xz and Esri's LERC make of it.
pub fn compressed_checks() -> Vec<(&'static str, Page)> {
    let with = |compression: u32, stored: Vec<u8>| page(stored).with(259, &[compression]);
    let fax = |compression: u32, stored: &str| with(compression, hex(stored)).with(258, &[1]);
    let mut deflate = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    deflate.write_all(&checks()).unwrap();
    let lzw = weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8).encode(&checks()).unwrap();
    let runs = checks().chunk_by(u8::eq).flat_map(|run| [1_u8.wrapping_sub(run.len() as u8), run[0]]).collect_vec();
    let reversed = |bytes: &[u8]| bytes.iter().map(|byte| byte.reverse_bits()).collect_vec();
    let group_4 = "3e3ffff26a33e5ffffe7c7fffe002002";
    let group_3 = "001f1f000f8f8007c7c003e3e001f1f000f8f8004d47e40026a3f2001351f90009a8fc8004d47e40026a3f2001f1f000f8f8007c\
                   7c003e3e001f1f000f8f80";
    let group_3_2d = "0001f8f800017001f8f800017001f8f8000170019a8fc800017800019a8fc800017800019a8fc80001780001f8f80001700\
                      1f8f800017001f8f8000170";
    let huffman = "f1f0f1f0f1f0f1f0f1f0f1f0351f90351f90351f90351f90351f90351f90f1f0f1f0f1f0f1f0f1f0f1f0";
    let xz = "fd377a585a000000ff12d941020021010c0000008f98419ce0016700415d00006a3e4c08440218ac9dd40d9245bd99550db5c6496\
              0714dbf886ea46fd9678c9cf207d49800c6fac5abae6cb294e3c1175d8377ed240a0ad18c45552476e81e0000000000000155e802\
              0000000c09bb2da8000afc020000000000595a";
    let lerc = "4c657263322004000000821e53d512000000140000000100000068010000080000009500000001000000000000000000e03f0000\
                0000000000000000000000e06f400000000000ff00020400000000010000ff00000001010000810203000000801f00fc0100fc01\
                c0fc01c01ffec01f003fe0ff03e0ff03feff03fe3ffc013fe001c01f00c01f00fc1f00fc01000000c06a4c5c04";
    let zstd = ruzstd::encoding::compress_to_vec(&checks()[..], ruzstd::encoding::CompressionLevel::Fastest);
    vec![
        ("one endless strip", page(checks()).with(278, &[u32::MAX])),
        ("Deflate", with(8, deflate.finish().unwrap())),
        ("LZW from the low bit", with(5, reversed(&lzw)).with(266, &[2])),
        ("LZW", with(5, lzw)),
        ("old LZW", with(5, weezl::encode::Encoder::new(weezl::BitOrder::Lsb, 8).encode(&checks()).unwrap())),
        ("PackBits from the low bit", with(32773, reversed(&runs)).with(266, &[2])),
        ("ZSTD", with(50000, zstd)),
        ("LZMA", with(34925, hex(xz))),
        ("LERC", with(34887, hex(lerc))),
        ("Huffman", fax(2, huffman)),
        ("Group 3", fax(3, group_3)),
        ("Group 3 in two dimensions", fax(3, group_3_2d).with(292, &[5])),
        ("Group 4", fax(4, group_4)),
        ("Group 4 from the low bit", with(4, reversed(&hex(group_4))).with(258, &[1]).with(266, &[2])),
    ]
}

#[test]
fn every_compression_gives_the_pixels_or_is_refused_by_name() {
    for (name, page) in compressed_checks() {
        assert_eq!(
            imaging::decode(&page.file(), 0).map(|picture| picture.samples),
            Ok(Samples::U8(checks())),
            "{name}"
        );
    }
    let rgb = ramp().into_iter().flat_map(|value| [value, 9, !value]).collect_vec();
    let mut webp = Vec::new();
    let encoder = image::codecs::webp::WebPEncoder::new_lossless(&mut webp);
    encoder.encode(&rgb, WIDTH as u32, HEIGHT as u32, image::ExtendedColorType::Rgb8).unwrap();
    assert_eq!(
        picture(&page(webp).with(259, &[50001]).with(262, &[2]).with(277, &[3]).file()).samples,
        Samples::U8(rgb)
    );

    for (tag, value, name) in
        [(259, 34712, "JPEG 2000"), (259, 6, "old-style JPEG"), (259, 999, "999"), (262, 8, "Lab"), (339, 6, "complex")]
    {
        let error = imaging::headers(&page(ramp()).with(tag, &[value]).file()).unwrap_err().to_string();
        assert!(error.contains(name) && !error.contains("damaged"), "{error}");
    }
    assert_refused(imaging::decode(&page(vec![1, 2, 3]).with(259, &[50000]).file(), 0), "damaged");
}

#[test]
fn bands_survive_tiles_planes_predictors_and_either_byte_order() {
    const TILE: usize = 16;
    let value = |x: usize, y: usize, band: usize| (300 * x + 7 * y + 9000 * band) as u16;
    for (bands, is_planar, is_predicted, is_big) in iproduct!([2, 4, 5], [false, true], [false, true], [false, true]) {
        let planes =
            if is_planar { (0..bands).map(|band| band..band + 1).collect() } else { Vec::from_iter(Some(0..bands)) };
        let tile = |(own, top, left): (std::ops::Range<usize>, usize, usize)| {
            let before = |x: usize, y, band| if is_predicted && x > left { value(x - 1, y, band) } else { 0 };
            let stored = iproduct!(top..top + TILE, left..left + TILE, own)
                .map(|(y, x, band)| value(x, y, band) - before(x, y, band));
            stored.flat_map(if is_big { u16::to_be_bytes } else { u16::to_le_bytes }).collect_vec()
        };
        let page = Page::new(WIDTH, HEIGHT, iproduct!(planes, [0, TILE], [0, TILE]).map(tile).collect())
            .with(258, &vec![16; bands])
            .with(262, &[if bands == 4 { 2 } else { 1 }])
            .with(277, &[bands as u32])
            .with(284, &[1 + u32::from(is_planar)])
            .with(317, &[1 + u32::from(is_predicted)])
            .with(322, &[TILE as u32])
            .with(323, &[TILE as u32])
            .with(338, &vec![0; if bands == 4 { 1 } else { bands - 1 }]);
        let file = if is_big { tiff_writer::big_endian_file(&[page]) } else { page.file() };
        let expected = iproduct!(0..HEIGHT, 0..WIDTH, 0..bands).map(|(y, x, band)| value(x, y, band));
        assert_eq!(
            picture(&file).samples,
            Samples::U16(expected.collect()),
            "{bands} {is_planar} {is_predicted} {is_big}"
        );
        let whites = header(&file).bands.iter().map(|band| band.range.unwrap().white).collect_vec();
        assert_eq!(whites, [8191.0, 16383.0, 32767.0, 65535.0, 65535.0][..bands]);
    }

    let twelve_bits =
        page([0xAB, 0xC1, 0x23].repeat(3 * PIXELS / 2)).with(258, &[12; 3]).with(262, &[2]).with(277, &[3]);
    assert_eq!(picture(&twelve_bits.file()).samples, Samples::U16([0xABC, 0x123].repeat(3 * PIXELS / 2)));
    // 1.5 and -2 are 3F C0 00 00 and C0 00 00 00: their bytes by rank, each less the one before.
    let floats = Page::new(2, 1, vec![vec![0x3F, 0x81, 0, 0x40, 0, 0, 0, 0]]).with(258, &[32]).with(339, &[3]);
    assert_eq!(picture(&floats.with(317, &[3]).file()).samples, Samples::F32(vec![1.5, -2.0]));
    let too_many = page(vec![0; 17 * PIXELS]).with(277, &[17]).file();
    assert_refused(imaging::survey(&too_many), "17 channels are past the limit of 16");
    assert_refused(imaging::decode(&too_many, 0), "past the limit of 16");
}

#[test]
fn a_grey_palette_is_grey_and_a_lookup_table_leaves_the_values() {
    let with_table = |colour: &dyn Fn(u32, u32) -> u32| {
        page(ramp())
            .with(262, &[3])
            .with(320, &iproduct!(0..3, 0..256).map(|(channel, at)| colour(channel, at)).collect_vec())
    };
    let green = with_table(&|channel, at| if channel == 1 { 257 * at } else { 0 });
    let inverted = ramp().into_iter().map(|value| !value).collect_vec();
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette((0..=255).flat_map(|grey| [grey; 3]).collect_vec());
    encoder.write_header().unwrap().write_image_data(&ramp()).unwrap();
    let saved_as = |format| {
        let mut file = std::io::Cursor::new(Vec::new());
        let grey = image::DynamicImage::from(image::GrayImage::from_raw(WIDTH as u32, HEIGHT as u32, ramp()).unwrap());
        if format == image::ImageFormat::Gif { grey.to_rgb8().into() } else { grey }
            .write_to(&mut file, format)
            .unwrap();
        file.into_inner()
    };
    for (name, file, expected) in [
        ("16 bits", with_table(&|_, at| 257 * at).file(), ramp()),
        ("8 bits", with_table(&|_, at| at).file(), ramp()),
        ("inverting", with_table(&|_, at| 257 * (255 - at)).file(), inverted.clone()),
        ("white is zero", page(ramp()).with(262, &[0]).file(), inverted),
        ("unused colours", with_table(&|channel, at| if at == 255 { channel << 14 } else { 257 * at }).file(), ramp()),
        ("ImageJ", green.clone().with_text(270, "ImageJ=1.54\n").file(), ramp()),
        ("PNG", png, ramp()),
        ("BMP", saved_as(image::ImageFormat::Bmp), ramp()),
        ("GIF", saved_as(image::ImageFormat::Gif), ramp()),
    ] {
        assert_eq!(picture(&file).samples, Samples::U8(expected), "{name}");
        assert_eq!(FeatureConfig::propose(&[&header(&file)], false).scale, Scale::Native, "{name}");
    }
    let photograph = with_table(&|channel, at| 257 * ((at * 97 + channel * 50) % 256)).with_text(270, "ImageJ=1.54\n");
    for coloured in [green.file(), photograph.file()] {
        assert!(header(&coloured).colour && picture(&coloured).channels == 3);
    }
}

#[test]
fn pages_that_are_declared_to_be_channels_are_one_image() {
    let stack = |description: &str, count: u8| {
        let mut pages = (0..count).map(|level| page(vec![level; PIXELS])).collect_vec();
        pages[0] = pages[0].clone().with_text(270, description);
        tiff_writer::file(&pages)
    };
    let first_pixels = |file: &[u8], pages: usize, decode: fn(&[u8], usize) -> textonic::Result<Picture>| {
        let first = |picture: Picture| picture.to_bytes(None)[..picture.channels].to_vec();
        (0..pages).map(|page| first(decode(file, page).unwrap())).collect_vec()
    };
    let images = |file: &[u8]| first_pixels(file, imaging::headers(file).unwrap().len(), imaging::decode);
    let sizes = r#"SizeC="2" SizeZ="3" SizeT="1""#;
    let named = r#"<Channel Name="DAPI"/><Channel Name="GFP"/><TiffData/>"#;

    let imagej = "ImageJ=1.54\nimages=6\nchannels=2\nslices=3\n";
    let in_pairs = [[0, 1], [2, 3], [4, 5]];
    assert_eq!(images(&stack(imagej, 6)), in_pairs);
    let one_directory = page((0..6).flat_map(|level| vec![level; PIXELS]).collect()).with_text(270, imagej);
    assert_eq!(images(&one_directory.file()), in_pairs);
    assert_refused(imaging::headers(&page(vec![0; 4 * PIXELS]).with_text(270, imagej).file()), "cut short");
    assert_eq!(images(&stack("ImageJ=1.54\nimages=2\nslices=2\n", 2)), [[0], [1]]);
    assert_eq!(images(&stack("ImageJ=1.11a\nimages=20\nchannels=20\n", 20)).len(), 20, "tifffile's default axes");
    assert_eq!(images(&stack(r#"{"shape": [3, 2, 18, 20], "axes": "TCYX"}"#, 6)), in_pairs);

    let depth_first = stack(&ome(&format!(r#"DimensionOrder="XYZCT" {sizes}"#), named), 6);
    assert_eq!(images(&depth_first), [[0, 3], [1, 4], [2, 5]]);
    assert_eq!(header(&depth_first).channel_names(), ["DAPI", "GFP"]);
    assert_eq!(picture(&depth_first).bands, ["DAPI", "GFP"]);
    let split = imaging::survey_split(&depth_first).unwrap();
    assert_eq!(first_pixels(&depth_first, split.len(), imaging::decode_split), [[0], [1], [2], [3], [4], [5]]);

    let exchanged = r#"<TiffData IFD="0" FirstC="1"/><TiffData IFD="1" FirstC="0"/>"#;
    assert_eq!(images(&stack(&ome(r#"SizeC="2""#, exchanged), 3)), [vec![1, 0], vec![2]]);
    let elsewhere = r#"<TiffData IFD="0" FirstC="0"><UUID>urn:other</UUID></TiffData><TiffData IFD="0" FirstC="1"/>"#;
    assert_eq!(images(&stack(&ome(r#"SizeC="2""#, elsewhere), 1)), [[0]]);
}

#[test]
fn transparent_and_no_data_pixels_are_empty_and_set_no_range() {
    let left = (0..PIXELS).filter(|at| at % WIDTH < 16).collect_vec();
    let words = |empty: &[u16], data: &[u16]| {
        let values = (0..PIXELS).flat_map(|at| if left.contains(&at) { empty } else { data });
        page(values.flat_map(|value| value.to_le_bytes()).collect()).with(258, &[16]).with(277, &[data.len() as u32])
    };
    let floats = |empty: f32| {
        let values = (0..PIXELS).map(|at| if left.contains(&at) { empty } else { 4095.0 });
        page(values.flat_map(f32::to_le_bytes).collect()).with(258, &[32]).with(339, &[3])
    };
    let bits = page([0, 0, 0xF0].repeat(HEIGHT)).with(254, &[4]).with(258, &[1]).with(262, &[4]);
    let tile = 4095_u16.to_le_bytes().repeat(16 * 32);
    let sparse = Page::new(WIDTH, HEIGHT, vec![Vec::new(), tile]).with(258, &[16]).with(322, &[16]).with(323, &[32]);
    for (name, file) in [
        ("alpha", words(&[60_000, 0], &[4000, 65535]).with(338, &[2]).file()),
        ("unsigned", words(&[65535], &[4000]).with_text(42113, "65535").file()),
        ("in one band", words(&[7, 65535], &[0, 4000]).with_text(42113, "65535").file()),
        ("zero in all bands", words(&[0, 0], &[0, 4000]).with_text(42113, "0").file()),
        ("signed", words(&[0x8000], &[4095]).with(339, &[2]).with_text(42113, "-32768").file()),
        ("float", floats(-9999.0).with_text(42113, "-9999").file()),
        ("NaN", floats(f32::NAN).file()),
        ("a mask", tiff_writer::file(&[words(&[60_000], &[4000]), bits])),
        ("a tile left out", sparse.with_text(42113, "9").file()),
    ] {
        let picture = picture(&file);
        assert_eq!(empty_pixels(&picture), left, "{name}");
        assert_eq!(imaging::survey(&file).unwrap().1, Some(IntensityRange { black: 0.0, white: 4095.0 }), "{name}");
        for saved in [imaging::encode_png(&picture, None), imaging::encode_tiff(&picture, None)] {
            assert_eq!(empty_pixels(&self::picture(&saved.unwrap())), left, "{name}, saved");
        }
    }

    let fading =
        page((0..PIXELS).flat_map(|at| [9, (at % WIDTH * 10 + 1) as u8]).collect()).with(277, &[2]).with(338, &[2]);
    assert_eq!(picture(&fading.file()).samples, Samples::U8(vec![9; PIXELS]));
    let infrared =
        page(noise(WIDTH, HEIGHT, 1).to_bytes(None).into_iter().flat_map(|value| [1, 2, 3, value]).collect())
            .with(262, &[2])
            .with(277, &[4]);
    let with_fourth = |value: fn(u8) -> u8| {
        let values = noise(WIDTH, HEIGHT, 1).to_bytes(None).into_iter().flat_map(|own| [own, 2, 3, value(own)]);
        picture(&page(values.collect()).with(262, &[2]).with(277, &[4]).with(338, &[2]).file())
    };
    assert_eq!(with_fourth(|own| own.saturating_sub(140)).channels, 4, "a stain that is mostly zero is no alpha");
    assert_eq!(empty_pixels(&with_fourth(|_| 0)), [0; 0], "alpha that was never set");
    let infrared = infrared.with(338, &[2]).file();
    assert_eq!(header(&infrared).channel_names(), ["Red", "Green", "Blue", ""], "a measurement is no alpha");
    assert_eq!(picture(&imaging::encode_tiff(&picture(&infrared), None).unwrap()), picture(&infrared));
}

#[test]
fn pixel_sizes_are_those_that_instruments_state() {
    let density = |across, down| {
        page(ramp()).with_value(282, Value::Fraction(across, 1)).with_value(283, Value::Fraction(down, 1))
    };
    let imagej = |unit: &[u8]| density(2, 4).with_text(270, [b"ImageJ=1.54\nunit=", unit].concat());
    let geo = |scale: f64, top: f64, keys: &[[u32; 2]]| {
        let entries = keys.iter().flat_map(|&[key, value]| [key, 0, 1, value]);
        page(ramp())
            .with_value(33550, Value::Doubles(vec![scale, 2.0 * scale, 0.0]))
            .with_value(33922, Value::Doubles(vec![0.0, 0.0, 0.0, 25.0, top, 0.0]))
            .with(34735, &[1, 1, 0, keys.len() as u32].into_iter().chain(entries).collect_vec())
    };
    let fei = "[EScan]\r\nPixelWidth=9e-006\r\n[Scan]\r\nPixelWidth=2e-006\r\nPixelHeight=3e-006\r\n";
    let zeiss = b"0\r\n0\r\n0\r\n1e-008\r\nAP_PIXEL_SIZE\r\nPixel Size = 10 nm\r\nImage Pixel Size = 0.512 \xb5m\r\n";
    let lsm = [&[0; 40][..], &1e-7_f64.to_le_bytes(), &2e-7_f64.to_le_bytes()].concat();
    assert_eq!(header(&geo(1e-4, 0.0, &[]).file()).pixel_size, None, "a scale without a coordinate system");
    let turned = vec![3.0, -8.0, 0.0, 0.0, 4.0, 6.0, 0.0, 0.0];
    for (name, page, width, height) in [
        ("FEI", density(64, 64).with_text(34682, fei), 2.0, 3.0),
        ("Zeiss", page(ramp()).with_text(34118, zeiss), 0.512, 0.512),
        ("Zeiss without words", page(ramp()).with_text(34118, "0\n0\n0\n1e-008\n"), 0.512, 0.512),
        ("LSM", page(ramp()).with_text(34412, lsm), 0.1, 0.2),
        (
            "OME",
            page(ramp()).with_text(270, ome(r#"PhysicalSizeX="3" PhysicalSizeY="500" PhysicalSizeYUnit="nm""#, "")),
            3.0,
            0.5,
        ),
        ("ImageJ", imagej(b"microns"), 0.5, 0.25),
        ("escaped", imagej(b"\\u00B5m"), 0.5, 0.25),
        ("Latin-1", imagej(b"\xb5m"), 0.5, 0.25),
        ("two units", imagej(b"meter\nyunit=nm"), 5e5, 2.5e-4),
        ("on its side", imagej(b"um").with(274, &[6]), 0.25, 0.5),
        ("metres", geo(0.5, 7e6, &[[1024, 1], [3072, 32633]]), 5e5, 1e6),
        ("feet", geo(1.0, 7e6, &[[1024, 1], [3076, 9002]]), 304_800.0, 609_600.0),
        ("a turned map", geo(1.0, 0.0, &[[1024, 1]]).with_value(34264, Value::Doubles(turned)), 5e6, 1e7),
        // At 60 degrees north, a degree of longitude is 55.80 km, and one of latitude 111.41 km.
        ("degrees", geo(1e-5, 60.0, &[[1024, 2]]), 558_000.0, 2_228_200.0),
        ("Web Mercator", geo(1.0, 8_399_738.0, &[[1024, 1], [3072, 3857]]), 501_260.0, 1_000_830.0),
    ] {
        let size = header(&page.file()).pixel_size.unwrap_or_else(|| panic!("{name} has no size"));
        assert!(
            (size.width / width - 1.0).abs() < 1e-4 && (size.height / height - 1.0).abs() < 1e-4,
            "{name}: {size:?}"
        );
    }

    let mut jpeg = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut jpeg, 90);
    encoder.set_density(jpeg_encoder::PixelDensity::dpi(254));
    encoder.encode(&ramp(), WIDTH as u16, HEIGHT as u16, jpeg_encoder::ColorType::Luma).unwrap();
    for file in [density(254, 254).file(), density(254, 254).with_text(270, "ImageJ=1.54\nunit=inch").file(), jpeg] {
        let header = header(&file);
        assert_eq!((header.pixel_size, header.print_size), (None, PixelSize::new(100.0, 100.0)));
    }
    assert_eq!(header(&density(72, 72).file()).print_size, None);
}

#[test]
fn a_jpeg_that_is_damaged_in_the_middle_is_refused() {
    let pixels = noise(192, 160, 1).to_bytes(None);
    for (quality, is_progressive, restarts) in iproduct!([60, 98], [false, true], [0, 24]) {
        let mut file = Vec::new();
        let mut encoder = jpeg_encoder::Encoder::new(&mut file, quality);
        encoder.set_progressive(is_progressive);
        encoder.set_restart_interval(restarts);
        encoder.encode(&pixels, 192, 160, jpeg_encoder::ColorType::Luma).unwrap();
        let errors = itertools::zip_eq(picture(&file).to_bytes(None), &pixels).map(|(found, &own)| found.abs_diff(own));
        assert!(quality < 98 || errors.max() < Some(8), "an intact file is read right");
        let middle = file.len() / 2;
        let changed =
            |range: std::ops::Range<usize>, new: &[u8]| [&file[..range.start], new, &file[range.end..]].concat();
        for (name, damaged) in [
            ("wiped", changed(middle..middle + 512, &[0; 512])),
            ("overwritten", changed(middle..middle + 512, &pixels[..512])),
            ("lost", changed(middle..middle + 2048, &[])),
            ("ended", changed(middle..middle + 2, &[0xFF, 0xD9])),
        ] {
            let outcome = imaging::decode(&damaged, 0).map(|_| "read").map_err(|error| error.to_string());
            assert!(
                outcome.as_ref().is_err_and(|error| error.contains("damaged")),
                "{name} {quality} {is_progressive} {restarts}: {outcome:?}"
            );
        }
        let end = file.len() - 2;
        for harmless in
            [changed(end..end, &[0; 300]), changed(20..20, &[0; 8]), [&file[..], b"a maker's notes"].concat()]
        {
            assert_eq!(picture(&harmless), picture(&file));
        }
        let with_video = [&file[..end], b"\0\0a video\xFF\x1F\0\x05 and its\xFF\xD9 index"].concat();
        assert!(is_progressive || picture(&with_video) == picture(&file));
    }
}
