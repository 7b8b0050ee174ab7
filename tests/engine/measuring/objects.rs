use super::*;
use crate::reference;
use crate::support::assert_close;
use itertools::{Itertools, iproduct};
use std::f32::consts::PI;
use textonic::imaging::Rect;
use textonic::math::Random;
use textonic::measure::drawing::{self, Style, Viewport};
use textonic::measure::{Quantity, contours};

fn columns(objects: &[Object], quantities: &[Quantity]) -> Vec<f32> {
    iproduct!(objects, quantities).map(|(object, &quantity)| object.get(quantity)).collect()
}

#[test]
fn figures_are_those_of_regionprops() {
    use Quantity::*;
    let mask = reference_mask();
    let found = objects(&mask, &ObjectSettings::default());
    let expected = reference("regionprops");
    assert!(found.len() > 50 && found.iter().any(|object| object.pixels == 1));
    assert_eq!(found.len(), expected.nrows());
    assert_close(&columns(&found, &[Area, Diameter, Perimeter, Length, Width, X, Y]), &expected, 2e-3);
    for (object, orientation) in
        found.iter().zip(&reference("orientations")).filter(|(own, _)| own.length > 1.01 * own.width)
    {
        // scikit-image counts from the vertical.
        let turn = object.angle.to_radians() - orientation - PI / 2.0;
        assert!(turn.sin().abs() < 1e-3 && (0.0..180.0).contains(&object.angle), "{object:?}");
    }

    let stretched = Measurement::of(&mask, &[0, 1, 2], &with_pixels(&mask, 0.5, 2.0), &of_class(1)).objects;
    assert_close(&columns(&stretched, &[Area, Length, Width]), &reference("regionprops stretched"), 2e-3);
    let filled = objects(&mask, &ObjectSettings { fills_holes: true, ..of_class(0) });
    assert_close(&columns(&filled, &[Area, Perimeter]), &reference("regionprops filled"), 2e-3);
}

#[test]
fn a_rectangle_of_oblong_pixels_has_its_true_sides() {
    let mask = Mask::from_fn(40, 30, |x, y| u8::from((5..26).contains(&x) && (5..16).contains(&y)));
    let [object] = Measurement::of(&mask, &[0, 1], &with_pixels(&mask, 0.5, 3.0), &of_class(1)).objects[..] else {
        panic!()
    };
    // Its outline runs through the middles of its pixels, and it is now higher than it is wide.
    assert_eq!([object.area, object.perimeter, object.angle], [10.5 * 33.0, 2.0 * (10.0 + 30.0), 90.0]);
    assert!((object.get(Quantity::Circularity) - 4.0 * PI * 346.5 / 6400.0).abs() < 1e-6);
}

#[test]
fn options_leave_out_the_small_and_the_cut_and_fill_holes() {
    let mask = drawn(&[
        "##..........",
        "...#####..#.",
        "...#.o.#....",
        "...#####.##.",
        ".........?#.",
        ".#..........",
        "..#.........",
        "............",
    ]);
    let found = |settings| objects(&mask, &settings).iter().map(|own| (own.pixels, own.touches_edge)).collect_vec();
    assert_eq!(found(of_class(1)), [(2, true), (12, false), (1, false), (3, true), (2, false)]);
    assert_eq!(found(ObjectSettings { min_pixels: 3, ..of_class(1) }), [(12, false), (3, true)]);
    assert_eq!(found(ObjectSettings { skips_edge: true, ..of_class(1) }), [(12, false), (1, false), (2, false)]);
    assert_eq!(found(ObjectSettings { fills_holes: true, min_pixels: 13, ..of_class(1) }), [(15, false)]);

    let both = measure(&mask, &ObjectSettings { classes: Some(vec![1, 2]), fills_holes: true, ..of_class(1) });
    assert_eq!([(4, 2), (5, 2), (0, 7)].map(|(x, y)| both.regions.at(x, y)), [Some(1), Some(5), None]);

    // Beside a single class, only the crop is an edge.
    let cropped = Geometry { area: Rect { x: 0, y: 0, width: 12, height: 7 }, ..Geometry::in_pixels(12, 8) };
    let alone = Measurement::of(&mask, &[1], &cropped, &ObjectSettings::default()).objects;
    assert_eq!(alone.iter().map(|own| own.touches_edge).collect_vec(), [true, false, false, false, true]);
}

fn discs(all: &[[f32; 3]]) -> Mask {
    Mask::from_fn(200, 120, |x, y| {
        u8::from(all.iter().any(|disc| (x as f32 - disc[0]).hypot(y as f32 - disc[1]) <= disc[2]))
    })
}

#[test]
fn the_watershed_parts_touching_discs_and_leaves_convex_shapes_whole() {
    let splitting = ObjectSettings { splits_touching: true, ..of_class(1) };
    let chain = [[30.0, 30.0, 20.0], [62.0, 42.0, 18.0], [84.0, 50.0, 8.0], [150.0, 80.0, 5.0], [158.0, 84.0, 5.0]];
    let mask = discs(&chain);
    assert_eq!(objects(&mask, &of_class(1)).len(), 2);
    let parts = objects(&mask, &splitting);
    assert_eq!(parts.len(), chain.len());
    for (part, [x, y, radius]) in parts.iter().zip(chain) {
        assert!((part.x - x).hypot(part.y - y) < 1.5, "{part:?}");
        assert!((part.get(Quantity::Diameter) / (2.0 * radius) - 1.0).abs() < 0.08, "{part:?}");
    }
    assert_eq!(
        parts.iter().map(|part| part.pixels as usize).sum::<usize>(),
        mask.data.iter().filter(|&&id| id == 1).count()
    );

    let mut random = Random::new(3);
    for _ in 0..60 {
        let long = 2.0 + 50.0 * random.unit();
        let short = 1.5 + (long - 1.5) * random.unit();
        let (sin, cos) = (PI * random.unit()).sin_cos();
        let is_box = random.below(2) == 0;
        let shape = Mask::from_fn(160, 160, |x, y| {
            let [x, y] = [x as f32 - 80.3, y as f32 - 79.6];
            let [along, across] = [(x * cos + y * sin) / long, (y * cos - x * sin) / short];
            u8::from(if is_box { along.abs().max(across.abs()) } else { along.hypot(across) } <= 1.0)
        });
        assert_eq!(objects(&shape, &splitting).len(), 1, "{long} by {short}, box: {is_box}");
    }
    assert_eq!(objects(&Mask::filled(9, 7, 1), &splitting)[0].pixels, 63);
}

#[test]
fn thin_objects_are_measured_along_their_bends() {
    let thin = ObjectSettings { thin: vec![1], splits_touching: true, ..of_class(1) };
    let check = |mask: Mask, length: f32, width: f32| {
        let [object] = objects(&mask, &thin)[..] else { panic!("expected one object") };
        let errors = [object.length / length, object.width / width].map(|ratio| (ratio - 1.0).abs());
        assert!(errors.iter().all(|&error| error < 0.05), "{length} by {width}: {object:?}");
    };
    for (degrees, width) in iproduct!([0.0_f32, 10.0, 22.5, 45.0, 70.0, 90.0, 140.0], [3.0, 7.0]) {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let band = Mask::from_fn(220, 220, |x, y| {
            let [x, y] = [x as f32 - 110.2, y as f32 - 110.3];
            u8::from((x * cos + y * sin).abs() < 100.0 && (y * cos - x * sin).abs() < width / 2.0)
        });
        // Along a diagonal, a band is a whole number of diagonals wide.
        let pixels = band.data.iter().filter(|&&id| id == 1).count();
        check(band, 200.0, pixels as f32 / 200.0);
    }
    let on_ring = |x: usize, y: usize| ((x as f32 - 60.0).hypot(y as f32 - 60.0) - 45.0).abs() < 2.0;
    check(Mask::from_fn(120, 120, |x, y| u8::from(on_ring(x, y))), 90.0 * PI, 4.0);
    check(Mask::from_fn(120, 120, |x, y| u8::from(on_ring(x, y) && y < 60)), 45.0 * PI, 4.0);
    let fork = Mask::from_fn(120, 120, |x, y| {
        u8::from((10..13).contains(&y) || ((50..53).contains(&x) && (10..93).contains(&y)))
    });
    check(fork, 200.0, 3.0);
    // Bumps in the outline are no branches.
    let ragged = Mask::from_fn(220, 30, |x, y| {
        u8::from((10..210).contains(&x) && (10 - usize::from(x % 10 == 0) * 2..17).contains(&y))
    });
    check(ragged, 200.0, 7.2);

    let hair = objects(&Mask::from_fn(30, 5, |x, y| u8::from(y == 2 && (3..23).contains(&x))), &thin);
    assert_eq!((hair[0].length, hair[0].width), (20.0, 1.0));
}

#[test]
fn outlines_enclose_just_their_pixels_and_never_touch_themselves() {
    let mut random = Random::new(5);
    for split in [false, true] {
        let mask = Mask::from_fn(40, 33, |_, _| [0, 1, 1, 1, 1, 2, 2][random.below(7)]);
        let found = measure(&mask, &ObjectSettings { splits_touching: split, ..ObjectSettings::default() });
        for (index, region) in found.regions.iter().enumerate() {
            let polygons = contours::polygons(region);
            let mut winding = vec![0; mask.data.len()];
            for (number, ring) in polygons.iter().flat_map(|rings| rings.iter().enumerate()) {
                assert!(ring.iter().all_unique());
                let mut area = 0;
                for (&[x, from], &[_, to]) in ring.iter().circular_tuple_windows() {
                    for (y, x) in iproduct!(from.min(to)..from.max(to), x..40) {
                        let turn = if to > from { 1 } else { -1 };
                        winding[(40 * y + x) as usize] += turn;
                        area += turn;
                    }
                }
                assert_eq!(area > 0, number == 0, "only the first ring is an outer one");
            }
            let own = iproduct!(0..33, 0..40)
                .map(|(y, x)| i32::from(region.iter().any(|run| run.y == y && (run.start..run.end).contains(&x))));
            assert_eq!(winding, own.collect_vec(), "object {index}");
        }
    }
}

#[test]
fn a_drawing_outlines_at_any_zoom_and_loses_no_speck() {
    let regions = measure(&drawn(&["....", ".##.", ".##.", "...."]), &of_class(1)).regions;
    let order = [(0, Style { inside: [1; 4], outline: [2; 4] })];
    let pixels =
        |size, scale, shift| drawing::draw(&regions, &order, Viewport { size, scale, shift }, 1).map(|own| own[0]).data;
    let zoomed = [[0, 0, 0, 0, 0, 0], [2, 2, 2, 2, 2, 0], [1, 1, 1, 1, 2, 0]];
    assert_eq!(pixels((6, 3), 3.0, [-4.0, -2.0]), zoomed.concat().iter().map(|&own| own as u8).collect_vec());
    assert_eq!(pixels((3, 1), 0.01, [1.0, 0.0]), [0, 2, 0]);
}
