use crate::reference;
use crate::support::*;
use textonic::features::{FeatureSpec, Input, Mapper, Mapping, Operator, PRESETS, Ring, lab::Lab};
use textonic::imaging::{IntensityRange, Levels, Picture, Rect, Samples};
use textonic::labels::{Grid, Unit};
use textonic::math;

fn bytes_of(picture: &Picture) -> Vec<u8> {
    picture.to_bytes(None)
}

#[test]
fn codes_and_bins_are_those_of_scikit_image() {
    let picture =
        Picture::new(40, 40, Samples::U16(reference("image").iter().map(|&value| value as u16).collect())).unwrap();
    for (mapping, points, radius) in [
        (Mapping::Raw, 8, 1.0),
        (Mapping::Uniform, 8, 1.0),
        (Mapping::Uniform, 16, 2.0),
        (Mapping::RotationInvariantUniform, 24, 3.0),
    ] {
        let codes = Operator { mapping, ring: Ring::new(points, radius), tolerance: 0.0 }
            .code_image(&Levels::grey(&picture, None));
        let mapper = Mapper::new(mapping, points);
        let bins: Vec<f32> =
            itertools::iproduct!(8..32, 8..32).map(|(y, x)| mapper.bin(codes.at(x, y)).into()).collect();
        assert!(
            share_equal(&bins, reference(&format!("{mapping}:{points},{radius}")).as_slice().unwrap()) > 0.996,
            "{mapping}:{points}"
        );
    }
}

#[test]
fn lab_is_that_of_scikit_image() {
    let picture =
        Picture::new(40, 1, Samples::U8(reference("rgb").iter().map(|&value| value as u8).collect())).unwrap();
    for (plane, expected) in Lab::of(&picture, None, 1).0.iter().zip(reference("lab").columns()) {
        assert_close(&plane.data, expected, 0.05);
    }
}

#[test]
fn bins_follow_from_the_mapping_and_the_neighbours() {
    let sizes = [
        ("raw:8,1", 256),
        ("ri:8,1", 36),
        ("u2:8,1", 59),
        ("u2:16,2", 243),
        ("u2:24,3", 555),
        ("riu2:8,1+16,2+24,3", 54),
    ];
    for (spec, dims) in
        sizes.into_iter().chain([("u2:8,1 centiles", 74), ("windows", 162), ("cs:8,1", 16), ("opp-riu2:8,1", 60)])
    {
        assert_eq!(config(spec, Some(20)).features_of(&noise(50, 30, 0)).unwrap().dim(), (3 * 2, dims), "{spec}");
    }
}

#[test]
fn every_constant_image_gives_all_ones() {
    let flat = |samples| Picture::new(9, 7, samples).unwrap();
    for picture in [
        flat(Samples::U8(vec![0; 63])),
        flat(Samples::U8(vec![255; 63])),
        flat(Samples::U16(vec![65535; 189])),
        flat(Samples::F32(vec![-0.1; 63])),
    ] {
        for (spec, all_ones) in [("raw:8,1", 255), ("riu2:24,3", 24), ("riu2:16,2.5,1.5", 16), ("u2:8,1", 57)] {
            assert_eq!(config(spec, None).features_of(&picture).unwrap()[(0, all_ones)], 1.0, "{spec}");
        }
    }
}

#[test]
fn the_thesis_example_has_code_149_and_contrast_4() {
    let picture = grey(5, 5, |x, y| [[7, 3, 5], [6, 4, 1], [3, 2, 8]][y.clamp(1, 3) - 1][x.clamp(1, 3) - 1]);
    let cells =
        textonic::labels::Cells { columns: std::iter::once(2..3).collect(), rows: std::iter::once(2..3).collect() };
    let input = Input::new(&picture, None, Grid::new(5, 5, Unit::Image)).with_cells(cells);
    let histogram = "lbpc".parse::<FeatureSpec>().unwrap().extract(&input).unwrap();
    assert_eq!(histogram[(0, 149 * 8 + 2)], 1.0, "4.25 lies in the bin from 4 to 8");
}

#[test]
fn a_tile_has_the_features_that_it_has_in_the_whole() {
    let whole = noise(192, 192, 1);
    let tile = whole.cropped(Rect { x: 32, y: 64, width: 96, height: 96 });
    for spec in ["riu2:8,1+24,3", "u2:16,2,1.5~2", "cs:8,2", "lbpc centiles"] {
        let [whole, tile] = [&whole, &tile].map(|picture| config(spec, Some(32)).features_of(picture).unwrap());
        assert_eq!(math::row(&whole, 3 * 6 + 2), math::row(&tile, 4), "{spec}");
    }
}

#[test]
fn depth_does_not_change_the_features() {
    let bytes = texture(0, 1);
    let words =
        Picture::new(64, 64, Samples::U16(bytes_of(&bytes).iter().map(|&byte| 257 * u16::from(byte)).collect()))
            .unwrap();
    let floats =
        Picture::new(64, 64, Samples::F32(bytes_of(&bytes).iter().map(|&byte| f32::from(byte) / 255.0).collect()))
            .unwrap();
    for spec in ["riu2:8,1+16,2", "centiles", "material"] {
        let [expected, of_words, of_floats] =
            [&bytes, &words, &floats].map(|picture| config(spec, None).features_of(picture).unwrap());
        assert_close(&of_words, &expected, 1e-3);
        assert_close(&of_floats, &expected, 1e-2);
    }
}

#[test]
fn faint_texture_in_sixteen_bits_is_kept() {
    let loud = noise(64, 64, 2);
    let faint =
        Picture::new(64, 64, Samples::U16(bytes_of(&loud).iter().map(|&byte| 30_720 + u16::from(byte)).collect()))
            .unwrap();
    assert_eq!(config("u2:16,2", None).features_of(&faint), config("u2:16,2", None).features_of(&loud));
    assert_eq!(faint.intensity_range(), Some(IntensityRange { black: 0.0, white: 32767.0 }));
}

#[test]
fn missing_values_and_hot_pixels_do_not_spoil_a_float_image() {
    let clean: Vec<f32> = bytes_of(&Texture::new(2, 0).picture(128, 0.0, 1.0)).into_iter().map(f32::from).collect();
    let mut holed = clean.clone();
    holed[64 * 128..].fill(f32::NAN);
    holed[5] = 1e20;
    let [clean, holed] = [clean, holed].map(|values| Picture::new(128, 128, Samples::F32(values)).unwrap());
    assert_close(
        &config("riu2:8,1", None).features_of(&holed).unwrap(),
        &config("riu2:8,1", None).features_of(&clean).unwrap(),
        0.02,
    );
    for preset in PRESETS.iter() {
        assert!(
            config(preset.spec, Some(32)).features_of(&holed).unwrap().iter().all(|value| value.is_finite()),
            "{}",
            preset.spec
        );
    }
}

#[test]
fn centiles_and_opponent_codes_follow_their_definitions() {
    let ramp = Picture::new(100, 1, Samples::U8((0..100).flat_map(|x| [x, 200, 2 * x]).collect())).unwrap();
    let expected =
        [10, 30, 50, 70, 90, 200, 200, 200, 200, 200, 20, 60, 100, 140, 180].map(|level| level as f32 / 255.0);
    assert_close(&config("centiles", None).features_of(&ramp).unwrap(), &expected, 1e-6);
    let opponent = config("opp-riu2:8,1", None).features_of(&ramp).unwrap();
    assert_eq!(
        (opponent[(0, 30 + 8)], opponent[(0, 50)]),
        (1.0, 1.0),
        "green is all above red, and blue all below green"
    );
}

#[test]
fn every_preset_takes_any_size_of_image() {
    for (preset, (width, height), patch) in
        itertools::iproduct!(PRESETS.iter(), [(1, 1), (2, 70), (70, 1), (3, 3), (67, 65)], [None, Some(2), Some(24)])
    {
        let config = config(preset.spec, patch);
        let rows = config.features_of(&noise(width, height, 3)).unwrap();
        assert_eq!(rows.dim(), (config.layout(width, height).grid.count(), config.spec().dims()));
        assert!(rows.iter().all(|value| value.is_finite()), "{} on {width}x{height}", preset.spec);
    }
}

#[test]
fn specs_print_as_they_are_written_and_say_what_is_wrong() {
    for preset in PRESETS.iter() {
        assert_eq!(preset.spec.parse::<FeatureSpec>().unwrap().to_string(), preset.spec);
    }
    assert_eq!("  RIU2: 8, 1 + 16,2   centiles".parse::<FeatureSpec>().unwrap().to_string(), "riu2:8,1+16,2 centiles");
    for (spec, cause) in [
        ("", "empty"),
        ("uniform:8,1", "no family"),
        ("raw:16,2", "at most 8"),
        ("riu2:8", "P,R"),
        ("riu2:8,65", "R must"),
        ("riu2:8,nan", "a ring is P,R"),
        ("riu2", "riu2:P,R"),
        ("scene:8,1", "no rings"),
    ] {
        assert_refused(spec.parse::<FeatureSpec>(), cause);
    }
}
