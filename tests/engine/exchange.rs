use crate::support::*;
use textonic::exchange::finder::{Finder, Likeness};
use textonic::exchange::label_table::LabelTable;
use textonic::exchange::{mask_classes, names, table};
use textonic::labels::IGNORED;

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
    let mut stems = names::output_stems(files.iter().chain([&stack]).map(String::as_str));
    let stack_stem = stems.pop().unwrap();
    stems.extend([0, 1].map(|page| names::page_stem(&stack_stem, &stack, page)));
    let finder = Finder::new(files.iter().chain([&stack]).map(String::as_str).enumerate());
    for (index, stem) in stems.iter().enumerate() {
        assert!(format!("{stem}_x10000_y10000.png").split('/').all(|part| part.len() <= 255), "{stem}");
        let found = finder.find(&format!("masks/{stem}.png"));
        assert_eq!(
            (found.images, found.page),
            (vec![index.min(files.len())], index.checked_sub(files.len())),
            "{stem}"
        );
    }

    // Images that were exported into folders are still found by the rows of their table.
    let exported = files.each_ref().map(|path| names::safe_path(path));
    let finder = Finder::new(exported.iter().map(String::as_str).enumerate());
    for (index, file) in files.iter().enumerate() {
        assert_eq!(exported[index].rsplit('.').next(), file.rsplit('.').next());
        assert_eq!(finder.find(file).images, [index], "{file}");
    }
}

#[test]
fn ignored_is_the_mark_and_never_a_new_class() {
    let mut classes = Vec::new();
    let ids = mask_classes::classes_for_names(["Ignored", " IGNORED.", "ignored", "sand"], &mut classes).unwrap();
    assert_eq!(ids, [("Ignored", IGNORED), (" IGNORED.", IGNORED), ("ignored", IGNORED), ("sand", 1)].into());
    assert_eq!(classes.len(), 1);
}

#[test]
fn images_are_counted_by_name_without_their_masks() {
    use textonic::exchange::file_count::check_file_count;
    let images: Vec<String> = (0..200_000).map(|number| format!("set/{number}.jpg")).collect();
    let check = |other: fn(usize) -> String, count: usize, has_table: bool| {
        let others: Vec<String> = (0..count).map(other).collect();
        check_file_count(&images.iter().chain(&others).map(String::as_str).collect::<Vec<_>>(), has_table)
    };
    check(|number| format!("SegmentationClass/{number}.png"), 200_000, false).unwrap();
    check(|number| format!("set/{number}.png"), 200_000, false).unwrap();
    check(|number| format!("other/{number}.png"), 200_000, true).unwrap();
    assert_refused(check(|_| "b.png".into(), 1, false), "200001 images are past the limit of 200000");
    assert_refused(check(|_| "notes".into(), 300_000, false), "500000 files");
}

#[test]
fn masks_and_rows_find_their_images() {
    let paths = [
        "set/images/a/1.jpg",
        "set/images/b/1.jpg",
        "cafe\u{301}.PNG",
        "2.jpg",
        "2.png",
        "stack.tif",
        "set/images/a/9.jpg",
        "sample #3.jpg",
        "10:00.jpg",
    ];
    let finder = Finder::new(paths.into_iter().enumerate());
    let cases: [(_, &[usize], _); 13] = [
        ("masks/b/1.png", &[1], None),
        ("1.png", &[0, 1], None),
        ("Café_mask.png", &[2], None),
        ("2.jpg.png", &[3], None),
        ("stack.tif.page2.png", &[5], Some(1)),
        ("stack.tif#1", &[5], Some(0)),
        ("stack.tif", &[5], None),
        ("2.jpg#1", &[3], Some(0)),
        ("3.png", &[], None),
        ("masks/b/9.png", &[], None),
        ("moved/9.jpg", &[6], None),
        ("sample #3.png", &[7], None),
        ("10_00.png", &[8], None),
    ];
    for (name, images, page) in cases {
        let found = finder.find_for_mask(name, Likeness::Name);
        assert_eq!((&found.images[..], found.page), (images, page), "{name}");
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

#[test]
fn a_written_zip_can_be_read_from_its_start_alone() {
    let long = "text ".repeat(1000);
    let files = [("a.png", "stored"), ("b/é.txt", &long)];
    let mut zip = textonic::exchange::bundle::BundleWriter::new(Vec::new());
    files.iter().for_each(|(name, text)| zip.add(name, text.as_bytes()).unwrap());
    let bytes = zip.finish().unwrap();
    // Like Java's, this reader refuses a file whose size is not stated before it.
    let mut stream = &bytes[..];
    for (name, text) in files {
        let file = zip::read::read_zipfile_from_stream(&mut stream).unwrap().unwrap();
        assert_eq!(file.name().unwrap(), name);
        assert_eq!(std::io::read_to_string(file).unwrap(), text);
    }
}

#[test]
fn deflate64_is_read_and_folders_in_a_code_page_are_refused() {
    use textonic::exchange::bundle::{Bundle, BundleWriter};
    let text = "abc".repeat(400).chars().enumerate().map(|(at, letter)| format!("{letter}{at}")).collect::<String>();
    let mut zip = BundleWriter::new(Vec::new());
    zip.add("Gr_s/a_.txt", text.as_bytes()).unwrap();
    let bytes = zip.finish().unwrap();
    let changed = |old: &[u8], offset: usize, new: u8| {
        let mut changed = bytes.clone();
        (0..bytes.len()).filter(|&at| bytes[at..].starts_with(old)).for_each(|at| changed[at + offset] = new);
        Bundle::open(std::io::Cursor::new(changed))
    };
    // Without matches of the greatest length, a deflated stream is one of Deflate64 too.
    assert_eq!(changed(b"PK\x01\x02", 10, 9).unwrap().read("Gr_s/a_.txt").unwrap(), text.as_bytes());
    assert_refused(changed(b"Gr_s", 2, 0x8a), "Windows code page");
    assert_eq!(changed(b"a_.txt", 1, 0x8a).unwrap().names(), ["Gr_s/aè.txt"]);
}
