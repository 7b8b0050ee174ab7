use crate::support::*;
use textonic::exchange::label_table::LabelTable;
use textonic::exchange::mask_classes::{self, PendingMask};
use textonic::exchange::names::{self, Finder};
use textonic::exchange::{legend, renders, table};
use textonic::imaging::mask::{self, MaskValue};
use textonic::imaging::{Picture, Plane, Samples, encode_png};
use textonic::labels::{Class, IGNORED};

fn pairs(bytes: &[u8]) -> textonic::Result<Vec<(String, String)>> {
    Ok(LabelTable::parse(&textonic::text::decode(bytes)?)?.rows.into_iter().map(|row| (row.image, row.value)).collect())
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = pairs("image,label\na/1.png,sé a\nb.png,rock\n".as_bytes()).unwrap();
    let variants = [
        "\u{feff}image,label\r\na/1.png,sé a\r\nb.png,rock",
        "sep=;\nMy labels;;\n;;\nLabel;Notes;IMAGE\nsé a;x, y;a\\1.png\n;;\nrock;;b.png\n;not yet;c.png\n",
        "image,label,note\na/1.png,sé a,\"wet,\nand dark\"\nb.png,rock,\n\"c,d.png\",,\n# e.png; too dark\n",
        "file\tclass\ra/1.png\tsé\u{a0}a \rb.png\t\"rock\"\r",
        "\"image\", \"label\"\n\"a/1.png\", \"sé a\"\nimage,label\nb.png , rock,,\n",
    ];
    for text in variants {
        assert_eq!(pairs(text.as_bytes()).unwrap(), clean, "{text:?}");
    }
    assert_eq!(pairs(&variants[0].encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap(), clean);
}

#[test]
fn an_ambiguous_table_names_the_cause() {
    let cases: [(&[u8], _); 10] = [
        (b"a.png,rock\n", "no header"),
        (b"image,label\na.png,s\xe9a\n", "CSV UTF-8"),
        (b"image,label,mask\n", "keep one"),
        (b"image,label\na.png,rock, wet\n", "line 2 has more cells"),
        (b"image,label\na.png,\"rock\nb.png,sea\n", "quote left open"),
        (b"image,label,group\na.png,rock,\"coil 7\nb.png,sea,coil 8\n", "quote left open"),
        (b"image,label,note\na.png,rock,\"wet\nb.png,sea,\"dry\"\n", "quote left open"),
        (b"image,label\na.png,rock\nb.png;sea\n", "line 3 has another separator"),
        (b"image,mask\na.png,m.png\nb.png;n.png\n", "line 3 has another separator"),
        (b"image,label\n", "no labelled rows"),
    ];
    cases.into_iter().for_each(|(bytes, cause)| assert_refused(pairs(bytes), cause));
}

#[test]
fn formulas_stay_text_and_come_back_as_they_were() {
    let names = ["=1+1", "@a", "-x", "'=kept", "-1", "it's", "-0.5", "-1-2", "-e1"];
    let written = table::csv([["image", "label"]].into_iter().chain(names.map(|name| ["a.png", name])));
    assert_eq!(
        written.lines().skip(1).map(|line| &line[6..]).collect::<Vec<_>>(),
        ["'=1+1", "'@a", "'-x", "''=kept", "-1", "it's", "-0.5", "'-1-2", "'-e1"]
    );
    assert_eq!(pairs(written.as_bytes()).unwrap().iter().map(|pair| &pair.1).collect::<Vec<_>>(), names);
}

#[test]
fn the_csv_crate_reads_back_every_cell() {
    let rows = [["a,b", "say \"hi\"", "two\nlines"], ["", " padded ", "old\rMac"]];
    let written = table::csv(rows);
    let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(written.as_bytes());
    assert_eq!(reader.into_records().map(Result::unwrap).collect::<Vec<_>>(), rows.map(Vec::from));
}

#[test]
fn output_names_are_safe_and_distinct() {
    let stems =
        names::output_stems(["a.png", "b.jpg", "B.png", "x/a.png", "../../etc/c.png", "C:\\d\\nul.png", "a.b.png"]);
    assert_eq!(stems, ["a", "b.jpg", "B.png", "x/a", "etc/c", "C_/d/_nul", "a.b"]);
    assert_eq!(["..", "a/b", "", "x. "].map(names::safe_part), ["_", "a_b", "_", "x"]);
    assert_eq!(names::distinct(["a", "A", "a-2"].map(String::from)), ["a", "A-2", "a-2-2"]);
    assert_eq!(names::page_stem("x/stack", "x/stack.tif", 1), "x/stack.tif.page2");
    assert_eq!(names::output_stems(["s.tif", "s.tif.page1.png", "t.page1.png"]), ["s", "s.tif.page1.png", "t.page1"]);
}

#[test]
fn long_names_keep_their_extension_and_find_their_images_again() {
    let long = "é.长".repeat(41);
    let files = [
        format!("{long}1.jpg"),
        format!("{long}2.jpg"),
        format!("{long}2.png"),
        format!("{long}1/a.jpg"),
        format!("{long}2/a.jpg"),
        format!("{}.jpeg", "x".repeat(198)),
        "nul.jpg".into(),
    ];
    let stack = format!("{long}3.tiff");
    let titles = [&files[..], &[format!("{stack}#1"), format!("{stack}#2")]].concat();
    let mut stems = names::output_stems(files.iter().chain([&stack]).map(String::as_str));
    let stack_stem = stems.pop().unwrap();
    stems.extend([0, 1].map(|page| names::page_stem(&stack_stem, &stack, page)));
    let finder = Finder::new(titles.iter().map(String::as_str));
    for (index, stem) in stems.iter().enumerate() {
        assert!(format!("{stem}_x10000_y10000.png").split('/').all(|part| part.len() <= 255), "{stem}");
        assert_eq!(finder.find(&format!("masks/{stem}.png")), [index], "{stem}");
    }

    // Images that were exported into folders are still found by the rows of their table.
    let exported = files.each_ref().map(|path| names::safe_path(path));
    let finder = Finder::new(exported.iter().map(String::as_str));
    for (index, file) in files.iter().enumerate() {
        assert_eq!(exported[index].rsplit('.').next(), file.rsplit('.').next());
        assert_eq!(finder.find(file), [index], "{file}");
    }
}

#[test]
fn ignored_is_the_mark_and_never_a_new_class() {
    let mut classes = Vec::new();
    let ids = mask_classes::classes_for_names(["Ignored", " IGNORED.", "ignored", "sand"], &mut classes).unwrap();
    assert_eq!(ids, [("Ignored", IGNORED), (" IGNORED.", IGNORED), ("ignored", IGNORED), ("sand", 1)].into());
    let legend = legend::parse_legend("0 iGnored\n1 sand").unwrap();
    let values = [0, 1].map(|id| (MaskValue::Id(id), None)).into();
    let matching = mask_classes::match_values(&values, &legend, None, &mut classes).unwrap();
    assert_eq!(matching, [(MaskValue::Id(0), IGNORED), (MaskValue::Id(1), 1)].into());
    assert_eq!(classes.len(), 1);
}

#[test]
fn images_are_counted_by_name_without_their_masks() {
    use textonic::exchange::file_count::check_file_count;
    let with = |others: &[&'static str]| [&vec!["images/a.jpg"; 200_000], others].concat();
    check_file_count(&with(&vec!["Masks/a.png"; 200_000]), false).unwrap();
    check_file_count(&with(&vec!["truth/a.png"; 200_000]), true).unwrap();
    assert_refused(check_file_count(&with(&["b.png"]), false), "200001 images are past the limit of 200000");
    assert_refused(check_file_count(&with(&vec!["notes"; 300_000]), false), "500000 files");
}

#[test]
fn masks_and_rows_find_their_images() {
    let finder = Finder::new([
        "set/images/a/1.jpg",
        "set/images/b/1.jpg",
        "cafe\u{301}.PNG",
        "2.jpg",
        "2.png",
        "stack.tif#1",
        "stack.tif#2",
        "set/images/a/9.jpg",
        "sample #3.jpg",
        "10:00.jpg",
    ]);
    let cases: [(_, &[usize]); 13] = [
        ("masks/b/1.png", &[1]),
        ("1.png", &[0, 1]),
        ("Café_mask.png", &[2]),
        ("2.jpg.png", &[3]),
        ("stack.tif.page2.png", &[6]),
        ("stack.tif#1", &[5]),
        ("stack.tif", &[5, 6]),
        ("2.jpg#1", &[3]),
        ("3.png", &[]),
        ("masks/b/9.png", &[]),
        ("moved/9.jpg", &[7]),
        ("sample #3.png", &[8]),
        ("10_00.png", &[9]),
    ];
    cases.into_iter().for_each(|(name, found)| assert_eq!(finder.find(name), found, "{name}"));
}

#[test]
fn an_exported_mask_imports_exactly() {
    let mut classes = Vec::new();
    [(0, "zero"), (6, "dry sand"), (254, "last")]
        .into_iter()
        .for_each(|(id, name)| classes.push(Class::new(id, name, &classes)));
    let mask = Plane::from_fn(30, 20, |x, y| [0, 6, 254, 255][(x / 7 + y) % 4]);
    for file in [renders::palette_png(&mask, &classes).unwrap(), renders::id_png(&mask).unwrap()] {
        let pending = PendingMask::decode(&file).unwrap();
        let legend = legend::parse_legend(&legend::write_legend(&classes)).unwrap();
        let mut imported = Vec::new();
        let matching =
            mask_classes::match_values(&pending.values.iter().copied().collect(), &legend, Some(255), &mut imported)
                .unwrap();
        assert_eq!(
            pending.resolve(&matching).to_plane(30, 20, |label| label.map_or(255, |label| label.class as u8)),
            mask
        );
        assert_eq!(imported, classes);
    }
}

#[test]
fn a_class_name_typed_in_another_way_is_the_same_class() {
    let mut classes = Vec::new();
    let names = ["Gre\u{300}s", "grès", " GRÈS. ", "ｇｒèｓ", "gres"];
    assert_eq!(names.map(|name| textonic::labels::find_or_add_class(&mut classes, name)), [1, 1, 1, 1, 2]);
    assert_eq!(classes[0].name, "Grès");
}

#[test]
fn a_group_typed_in_another_way_is_the_same_group() {
    let table = LabelTable::parse("image,label,group\na.png,x,Coil 7\nb.png,x,coil  7\nc.png,x,coil 8").unwrap();
    assert_eq!(table.rows.into_iter().flat_map(|row| row.group).collect::<Vec<_>>(), ["Coil 7", "Coil 7", "coil 8"]);
}

#[test]
fn a_legend_reads_the_same_however_it_was_typed() {
    let clean = legend::Legend::from([(1, "dry grass".into())]);
    for text in
        ["1 = dry grass", "1: dry grass", "1 - dry grass", "1;dry grass;;", "id,name\n1,\"dry grass\"\n255,Void"]
    {
        assert_eq!(legend::parse_legend(text).unwrap(), clean, "{text}");
    }
    assert_eq!(legend::parse_legend("1 =a;").unwrap()[&1], "=a;");
}

#[test]
fn masks_of_one_set_agree_on_what_their_values_are() {
    const RED: [u8; 3] = [255, 0, 0];
    const GREEN: [u8; 3] = [0, 255, 0];
    let settle = |files: &[Vec<u8>], legend: &str| {
        let mut masks: Vec<_> = files.iter().map(|file| PendingMask::decode(file).unwrap()).collect();
        let legend = legend::parse_legend(legend).unwrap_or_default();
        mask_classes::settle_values(["first", "second", "third"].into_iter().zip(&mut masks).collect(), &legend)
    };
    let settled = |files: &[Vec<u8>], legend| settle(files, legend).unwrap().into_keys().collect::<Vec<_>>();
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
fn too_many_labels_are_refused_before_any_class_is_made() {
    let (names, mut classes): (Vec<String>, _) = ((0..50_000).map(|number| number.to_string()).collect(), Vec::new());
    assert_refused(mask_classes::classes_for_names(names.iter().map(String::as_str), &mut classes), "limit of 2000");
    assert_eq!(classes, []);
}

#[test]
fn a_streamed_zip_past_the_limit_is_refused() {
    use textonic::exchange::bundle::{Bundle, BundleWriter};
    let mut zip = BundleWriter::new(Vec::new());
    (0..60).for_each(|number| zip.add(&number.to_string(), b"x").unwrap());
    let mut bytes = zip.finish().unwrap();
    for entry in (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"PK\x01\x02")).collect::<Vec<_>>() {
        bytes[entry + 24..][..4].copy_from_slice(&900_000_000_u32.to_le_bytes());
    }
    assert_refused(Bundle::open(std::io::Cursor::new(bytes)), "limit of 50 GB");
}
