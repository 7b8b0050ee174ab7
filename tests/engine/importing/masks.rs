use super::*;
use textonic::exchange::{coco, legend, names};
use textonic::imaging::mask::{self, MaskFile, MaskValue};
use textonic::imaging::{Plane, Samples};
use textonic::labels::Class;

const GROUND_AND_BLOCK: [(&str, u64); 2] = [("class 0", 1344), ("class 255", 192)];

fn set(file: impl Fn(usize) -> Vec<u8>) -> Set {
    Set::pairs("images/#.png", "truth/#.png", file)
}

fn named(names: [&str; 3]) -> Vec<(&str, u64)> {
    names.into_iter().zip(AREAS).collect()
}

/// With the weights 1, 6, 1 across and down, so that no corner falls to half of its value.
fn blurred(sharp: &Plane<u8>) -> Plane<u8> {
    Plane::from_fn(WIDTH, HEIGHT, |x, y| {
        let near = |at: usize, len: usize| [(at.max(1) - 1, 1), (at, 6), ((at + 1).min(len - 1), 1)];
        let around = itertools::iproduct!(near(x, WIDTH), near(y, HEIGHT));
        (around.map(|((x, across), (y, down))| across * down * u32::from(sharp.at(x, y))).sum::<u32>() / 64) as u8
    })
}

fn png_of(colour: png::ColorType, pixels: &[u8], prepare: impl Fn(&mut png::Encoder<&mut Vec<u8>>)) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(colour);
    prepare(&mut encoder);
    encoder.write_header().unwrap().write_image_data(pixels).unwrap();
    file
}

fn in_colours(number: usize, colours: [[u8; 3]; 3], change: impl Fn(&Plane<u8>) -> Plane<u8>) -> Picture {
    let channels = [0, 1, 2].map(|channel| change(&ids(number).map(|id| colours[usize::from(id)][channel])));
    let values = (0..WIDTH * HEIGHT).flat_map(|at| channels.each_ref().map(|channel| channel.data[at]));
    Picture::new(WIDTH, HEIGHT, Samples::U8(values.collect())).unwrap()
}

#[test]
fn blurred_edges_are_made_sharp_again() {
    let block = |number| ids(number).map(|id| if id == 1 { 255 } else { 0 });
    let as_jpeg = |mask: Mask| encode_jpeg(&grey(WIDTH, HEIGHT, |x, y| mask.at(x, y))).unwrap();
    set(|number| id_png(&blurred(&block(number)))).import().assert_areas(4, &GROUND_AND_BLOCK);
    set(|number| as_jpeg(block(number))).import().assert_areas(4, &GROUND_AND_BLOCK);
    let once_jpeg = |number| encode_png(&imaging::decode(&as_jpeg(block(number)), 0).unwrap(), None).unwrap();
    set(once_jpeg).import().assert_areas(4, &GROUND_AND_BLOCK);

    let three = |number| ids(number).map(|id| [0, 127, 255][usize::from(id)]);
    set(|number| id_png(&blurred(&three(number))))
        .import()
        .assert_areas(4, &named(["class 0", "class 127", "class 255"]));
    let colours = |number| encode_png(&in_colours(number, [[0; 3], [255, 0, 0], [0, 0, 255]], blurred), None).unwrap();
    set(colours).import().assert_areas(4, &named(["class #000000", "class #ff0000", "class #0000ff"]));
    assert_refused(MaskFile::decode(&as_jpeg(three(0))), "JPEG blurs");
}

#[test]
fn thin_lines_of_other_classes_are_no_blur() {
    for values in [[0, 60, 120, 180, 240], [7, 11, 17, 19, 21]] {
        let lines = Mask::from_fn(WIDTH, HEIGHT, |x, _| {
            values[[8, 16, 24].iter().position(|&at| at == x).map_or(4 * (x / 40), |line| line + 1)]
        });
        assert_eq!(MaskFile::decode(&id_png(&lines)).unwrap().values.len(), 5);
    }
}

#[test]
fn what_0_and_255_mean_follows_from_the_set() {
    let with = |values: [u8; 3]| move |number| id_png(&ids(number).map(|id| values[usize::from(id)]));
    set(with([0, 127, 255])).import().assert_areas(4, &named(["class 0", "class 127", "class 255"]));
    let spread = set(with([0, 128, 255])).with("classes.txt", "0 steel\n1 pit\n2 rust");
    spread.import().assert_areas(4, &named(["steel", "pit", "rust"]));
    let partly = set(with([0, 1, 255])).import();
    partly.assert_areas(4, &named(["class 0", "class 1", ""])[..2]);
    assert!(partly.guess.unwrap().contains("6.5%"));

    let listed = set(with([0, 1, 2])).with("classes.txt", "0 Unlabelled\n1 void\n2 rust");
    listed.import().assert_areas(4, &named(["", "void", "rust"])[1..]);
    let ilastik = Set::pairs("a#.png", "a#_Labels.png", with([0, 1, 2]));
    ilastik.import().assert_areas(4, &named(["", "class 1", "class 2"])[1..]);
    assert!(set(with([0, 1, 2])).import().guess.unwrap().contains("Under strokes"));
    set(with([0, 1, 2]))
        .with("classes.txt", "0 iGnored\n1 pit\n2 rust")
        .import()
        .assert_areas(4, &named(["Ignored", "pit", "rust"]));
}

#[test]
fn each_class_may_have_a_file_a_page_or_a_channel() {
    let expected = named(["background", "pit", "rust"]);
    for pattern in ["masks/CLASS/#.png", "CLASS/#.png", "images/#_CLASS.png", "truth/#_CLASS_mask.png"] {
        let set = Set::pairs("images/#.png", &pattern.replace("CLASS", "pit"), |number| white(number, 1));
        set.each(0..4, &pattern.replace("CLASS", "rust"), |number| white(number, 2))
            .import()
            .assert_areas(4, &expected);
    }
    let objects = Set::pairs("case#/images/a.png", "case#/masks/3fa.png", |number| white(number, 1));
    let objects = objects.each(0..4, "case#/masks/b77.png", |number| white(number, 2));
    objects.import().assert_areas(4, &[("background", 1244), ("class 255", 292)]);

    let pages = |number| stack((0..3).map(|class| ids(number).map(|id| 255 * u8::from(id == class)).data));
    set(pages).with("classes.txt", "background\npit\nrust").import().assert_areas(4, &expected);
    let channels =
        |number| encode_png(&in_colours(number, [[1, 0, 0], [0, 1, 0], [0, 0, 1]], Plane::clone), None).unwrap();
    set(channels).with("classes.txt", "background\npit\nrust").import().assert_areas(4, &expected);
    set(|number| stack([ids(number).data, ids(0).data])).import().assert_says("it has 2 pages, and its image has one");
}

#[test]
fn a_stack_of_masks_labels_a_stack_page_by_page() {
    let slices = stack((0..4).map(|number| picture(number).to_bytes(None)));
    let set =
        Set::default().with("images/s.tif", slices.clone()).with("masks/s.tif", stack((0..4).map(|at| ids(at).data)));
    let table =
        |row: &str| (1..=4).fold("image,mask\n".to_owned(), |all, page| all + &row.replace('N', &page.to_string()));
    let tabled = ["images/s.tif#N,masks/s.tif\n", "images/s.tif#N,masks/s.tif#N\n"]
        .map(|row| set.clone().with("t.csv", table(row)));
    for imported in tabled.iter().chain([&set]).map(Set::import) {
        for page in 0..4 {
            assert!(imported.mask(ImageId { file: FileId::of(&slices), page }) == ids(page as usize), "page {page}");
        }
    }
    Set::default()
        .with("images/s.tif", slices)
        .with("masks/s.png", id_png(&ids(0)))
        .import()
        .assert_says("has 4 pages");
}

#[test]
fn paint_on_transparency_and_an_inverting_palette_are_read() {
    let painted = |paints: [[u8; 4]; 3]| {
        move |number| {
            let mut pixels = ids(number).map(|id| paints[usize::from(id)]);
            // The soft rim of a brush.
            pixels.data[5 * WIDTH + 15] = [paints[1][0].saturating_sub(3), 1, 0, 200];
            pixels.data[0] = [90, 0, 0, 20];
            png_of(png::ColorType::Rgba, pixels.data.as_flattened(), |_| ())
        }
    };
    let two = set(painted([[0; 4], [255, 0, 0, 255], [0, 0, 0, 255]]));
    two.import().assert_areas(4, &[("class #ff0000", 192), ("class #000000", 100)]);
    set(painted([[0; 4], [255, 0, 0, 255], [0; 4]]))
        .import()
        .assert_areas(4, &[("background", 1344), ("class #ff0000", 192)]);

    let inverted = |number| {
        let greys = (0..=255).rev().flat_map(|grey| [grey; 3]).collect_vec();
        png_of(png::ColorType::Indexed, &ids(number).map(|id| 255 * u8::from(id == 1)).data, |own| {
            own.set_palette(greys.clone())
        })
    };
    set(inverted).import().assert_areas(4, &GROUND_AND_BLOCK);
}

#[test]
fn a_list_of_classes_reads_the_same_however_it_was_written() {
    let expected = named(["soil", "dry grass", "=a;"]);
    for (name, text) in [
        ("classes.txt", "My classes\n0 = soil\n1: dry grass\n2 =a;"),
        ("classes.csv", "id,class\n0;soil;;\n1,\"dry grass\"\n2 - =a;\n255,Void"),
        ("class_names.txt", "\u{feff}soil\r\n\r\ndry grass\r\n=a;\r\n"),
        ("labels.txt", "__ignore__\nsoil\ndry grass\n=a;"),
    ] {
        set(|number| id_png(&ids(number))).with(name, text).import().assert_areas(4, &expected);
    }
    let from_one = set(|number| id_png(&ids(number))).with("classes.txt", "pit\nrust\n");
    from_one.import().assert_areas(4, &named(["class 0", "pit", "rust"]));

    let colours =
        |number| encode_png(&in_colours(number, [[0; 3], [250, 50, 83], [5, 0, 9]], Plane::clone), None).unwrap();
    for (name, text) in [
        ("labelmap.txt", "# label:color_rgb:parts:actions\nsoil:0,0,0::\nrust:5,0,9::\ndry grass:250,50,83::\n"),
        ("class_dict.csv", "name,r,g,b\nsoil, 0, 0, 0\ndry grass,250,50,83\nrust,5,0,9"),
        ("label_colors.txt", "0 0 0\tsoil\n250 50 83 dry grass\n5 0 9 rust"),
    ] {
        set(colours).with(name, text).import().assert_areas(4, &named(["soil", "dry grass", "rust"]));
    }
}

#[test]
fn masks_of_one_set_agree_on_what_their_values_are() {
    const RED: [u8; 3] = [255, 0, 0];
    const GREEN: [u8; 3] = [0, 255, 0];
    let settle = |files: &[Vec<u8>], legend: &str| {
        let mut masks: Vec<_> = files.iter().map(|file| MaskFile::decode(file).unwrap().into()).collect();
        let legend = legend::Legend::parse(legend).unwrap_or_default();
        MaskSet::settle(["first", "second", "third"].into_iter().zip(&mut masks).collect(), legend)
    };
    let settled = |files: &[Vec<u8>], legend| settle(files, legend).unwrap().values.into_keys().collect_vec();
    let png = |samples| encode_png(&Picture::new(2, 1, samples).unwrap(), None).unwrap();
    let rgb = |colour| png(Samples::U8([[0; 3], colour].concat()));
    let indexed = |colour| mask::encode(&Plane::from_fn(2, 1, |x, _| x as u8), [(1, colour)]).unwrap();
    let colours = |second, third| [[0; 3], second, third].map(MaskValue::Colour);
    assert_eq!(settled(&[rgb(RED), rgb([0; 3]), rgb([255; 3])], ""), colours(RED, [255; 3]));
    assert_eq!(settled(&[indexed(RED), indexed(GREEN)], ""), colours(GREEN, RED));
    assert_eq!(settled(&[png(Samples::U16(vec![0, 0, 0, 0, 65535, 0])), rgb(RED)], ""), colours(GREEN, RED));
    assert_eq!(settled(&[indexed(RED), indexed(GREEN)], "1 recoloured"), [0, 1].map(MaskValue::Id));
    assert_refused(settle(&[png(Samples::U8(vec![0, 1])), rgb(RED)], ""), "first holds class ids, but second");
}

#[test]
fn an_export_comes_back_exactly_in_every_mix_of_forms() {
    let listed =
        [(254, "unlabelled", [1, 2, 3]), (0, "a/b", [90; 3]), (7, "never seen", [9, 9, 0]), (127, "mask", [0, 99, 5])];
    let classes = listed.map(|(id, name, colour)| Class { id, name: name.into(), colour, sensitivity: 0 });
    let mask = |number| {
        Mask::from_fn(WIDTH, HEIGHT, |x, y| if y < 2 { 255 } else { [254, 0, 127][usize::from(ids(number).at(x, y))] })
    };
    let images = Set::default().each(0..3, "shoot/#.png", photo);
    let add = |set: Set, form: &str| match form {
        "masks" => set.each(0..3, "zip/masks/#.png", |number| renders::palette_png(&mask(number), &classes).unwrap()),
        "ids" => set.each(0..3, "zip/ids/#.png", |number| id_png(&mask(number))),
        "per-class" => classes.iter().fold(set, |set, class| {
            let path = format!("zip/per-class/{}/#.png", names::safe_part(&class.name));
            set.each(0..3, &path, |number| renders::class_png(&mask(number), class).unwrap())
        }),
        "coco" => {
            let annotated =
                (0..3).map(|number| coco::annotate(format!("shoot/{number}.png"), &mask(number))).collect_vec();
            coco::PATHS
                .iter()
                .fold(set, |set, path| set.with(&format!("zip/{path}"), coco::write(&annotated, &classes)))
        }
        _ => set.each(0..3, "zip/overlays/#.jpg", jpeg).each(10..13, "zip/patches/mask/0_x#_y0.png", photo),
    };
    let lists = Set::default()
        .with("zip/classes.txt", legend::write_legend(&classes))
        .with("zip/legend.csv", legend::write_coloured_legend(&classes))
        .with("zip/predictions.csv", "image,label\n0.png,wrong");
    let mixes = ["masks", "ids", "per-class", "coco", "views"]
        .into_iter()
        .powerset()
        .filter(|forms| !matches!(forms[..], [] | ["views"]));
    let exports = mixes.map(|forms| (forms.join(" "), forms.into_iter().fold(lists.clone(), add)));
    for (forms, export) in exports.chain([("coco alone".into(), add(Set::default(), "coco"))]) {
        let with = |has_only_masks| {
            export.import_into(images.import().document, Options { has_only_masks, ..Options::default() })
        };
        for imported in [with(false), with(true), Set([images.0.clone(), export.0.clone()].concat()).import()] {
            let report = format!("{forms}:\n{}", imported.report());
            assert_eq!((&imported.document.classes[..], imported.document.images.len()), (&classes[..], 3), "{report}");
            let is_exact =
                |number| imported.mask(ImageId { file: FileId::of(&photo(number)), page: 0 }) == mask(number);
            assert!((0..3).all(is_exact) && imported.plan.problems.is_empty(), "{report}");
        }
    }

    let sorted = Set::default().each(0..2, "zip/a_b/#.png", photo).with("zip/unknown/2.png", photo(2));
    let sorted = sorted.with("zip/legend.csv", legend::write_coloured_legend(&classes)).import();
    assert_eq!(
        (&sorted.document.classes[..], sorted.counts()[1], sorted.document.labels.len()),
        (&classes[..], ("a/b", 2, 0), 2)
    );
}
