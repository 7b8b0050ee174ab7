//! The command, as a person runs it.
#![cfg(all(feature = "cli", not(target_arch = "wasm32")))]

mod defects;
mod folder;
mod measuring;
#[path = "../support/mod.rs"]
mod support;
mod weights;

use folder::Folder;
use std::path::Path;
use std::process::Stdio;
use support::*;
use textonic::exchange::renders;
use textonic::imaging::Picture;

#[test]
fn features_are_rows_in_input_order() {
    let folder = Folder::new();
    let pictures = [noise(40, 20, 1), noise(30, 30, 2)];
    folder.save("in/b.png", &pictures[1]);
    folder.save("in/a.PNG", &pictures[0]);
    folder.write("in/.DS_Store", "x");
    folder.write("in/c.jpg", "x");
    folder.refuses("textonic features in --features u2:8,1 --patch 16 -o out.npy", "c.jpg: not a JPEG");
    folder.run("printf 'in/a.PNG\\r\\n\\nin/b.png' | textonic features - --features u2:8,1 --patch 16 -o out.csv");
    let expected: Vec<f32> =
        pictures.iter().flat_map(|picture| config("u2:8,1", Some(16)).features_of(picture).unwrap()).collect();
    let bytes = folder.read("out.npy");
    let array = npyz::NpyFile::new(&bytes[..]).unwrap();
    assert_eq!(array.shape(), [6 + 4, 59]);
    assert_eq!(array.into_vec::<f32>().unwrap(), expected);
    assert_eq!(
        folder.text("out.csv").split([',', '\n']).filter_map(|cell| cell.parse().ok()).collect::<Vec<f32>>(),
        expected
    );
}

#[test]
fn every_input_gets_its_row_and_a_bad_one_its_cause() {
    let folder = Folder::with_data();
    folder.save("new/=a.png", &texture(1, 50));
    folder.write("new/bad.png", "");
    folder.run("textonic train materials -o model");
    let run = folder.attempt("cd new; textonic predict ../model =a.png bad.png gone.png -o ../out");
    assert!(
        run.status == 1
            && run.out.is_empty()
            && run.err.contains("bad.png: the file is empty")
            && run.err.contains("gone.png"),
        "{}",
        run.err
    );
    let table = folder.text("out/predictions.csv");
    let starts =
        ["image,label,confidence,", "'=a.png,stripes,0.", "bad.png,,,,,the file is empty", "gone.png,,,,,No such"];
    assert!(itertools::zip_eq(table.lines(), starts).all(|(line, start)| line.starts_with(start)), "{table}");
}

#[test]
fn masks_keep_their_ids_subfolders_and_distinct_names() {
    let folder = Folder::with_data();
    folder.write("photos/day0/0.bmp", folder.read("photos/day0/0.png"));
    let mut stack = std::io::Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut stack).unwrap();
    (0..2).for_each(|page| {
        encoder.write_image::<tiff::encoder::colortype::Gray8>(192, 128, &mosaic(page).0.to_bytes(None)).unwrap()
    });
    folder.write("photos/stack.tif", stack.into_inner());
    folder.run(
        "textonic train scenes -o model; textonic predict model photos -o photos/out; textonic predict model photos \
     -o photos/out",
    );
    let listed = folder.run("cd photos/out; find . -type f | LC_ALL=C sort | xargs");
    assert_eq!(
        listed.trim().replace("./masks/", ""),
        "./classes.txt day0/0.bmp.png day0/0.png.png day0/2.png day1/1.png day1/3.png stack.tif.page1.png \
         stack.tif.page2.png ./predictions.csv"
    );
    assert!(
        share_equal(
            &folder.mask("photos/out/masks/day1/1.png"),
            &mosaic(51).1.map(|kind| [2, 3, 6][usize::from(kind)]).data
        ) > 0.9
    );
    assert!(folder.text("photos/out/predictions.csv").starts_with("image,blotches,stripes,fine grain,"));
}

#[test]
fn the_model_depends_on_no_file_order_name_or_number_of_cores() {
    let folder = Folder::with_data();
    let rows: Vec<String> = (0..4).map(|seed| format!("masks/{seed}.png;images/{seed}.png\n")).collect();
    folder.write(
        "scenes/backwards.csv",
        format!("Scenes\nMask;Image\n{}", rows.iter().rev().cloned().collect::<String>()),
    );
    folder.run(
        "textonic train scenes -o a; RAYON_NUM_THREADS=1 textonic train scenes/backwards.csv -o b; textonic train \
     scenes --seed 1 -o c",
    );
    assert!(folder.read("a") == folder.read("b") && folder.read("a") != folder.read("c"));
}

#[test]
fn small_particles_are_found_and_a_sensitivity_is_saved_by_the_name_of_its_class() {
    let folder = Folder::new();
    let (picture, truth) = particles(192, 192, 120.0, 0);
    folder.save("data/images/a.png", &picture);
    folder.write("data/masks/a.png", renders::id_png(&truth).unwrap());
    let mask = |options: &str| {
        folder.run(&format!(
            "textonic train data {options} -o model; rm -rf out; textonic predict model data/images -o out"
        ));
        folder.mask("out/masks/a.png")
    };
    let area = |mask: Vec<u8>| mask.into_iter().filter(|&id| id == 1).count();
    let usual = mask("");
    assert!(share_equal(&usual, &truth.data) > 0.99);
    assert!(area(mask("--sensitivity 'Class 1=10'")) > area(usual));
    assert!(
        folder.attempt("textonic train data --sensitivity pore=1 -o model").err.contains("\"pore\", which is no class")
    );
    assert!(folder.attempt("textonic train data --sensitivity 'class 1=11' -o model").err.contains("from -10 to 10"));
}

#[test]
fn white_in_black_and_white_masks_is_a_class_unless_it_is_said_to_be_none() {
    let folder = Folder::new();
    let (picture, truth) = mosaic(0);
    folder.save("data/images/a.png", &picture);
    folder.write("data/masks/a.png", renders::id_png(&truth.map(|kind| if kind == 1 { 255 } else { 0 })).unwrap());
    assert!(folder.attempt("textonic train data --unlabelled 255 -o model").err.contains("1 classes (class 0)"));
    folder.run("textonic train data -o model; textonic predict model data/images -o out");
    assert!(share_equal(&folder.mask("out/masks/a.png"), &truth.map(|kind| u8::from(kind == 1)).data) > 0.95);
}

#[test]
fn evaluation_reports_held_out_figures() {
    let folder = Folder::with_data();
    folder.save("test/stripes/right.png", &texture(1, 70));
    folder.save("test/grain/wrong.png", &texture(0, 70));
    folder.save("test/grain/taught.png", &texture(2, 0));
    let figures = |options: &str| {
        serde_json::from_str::<serde_json::Value>(&folder.run(&format!("textonic evaluate {options} --json"))).unwrap()
    };
    let folds = figures("materials");
    let tested = figures("materials --test test");
    let scenes = figures("scenes");
    assert_eq!((&folds["accuracy"], &folds["count"]), (&1.0.into(), &18.into()));
    assert_eq!(tested["confusion"], serde_json::json!([[0, 0, 0], [1, 0, 0], [0, 0, 1]]));
    assert!(scenes["count"] == 4 * 192 * 128 && scenes["accuracy"].as_f64().unwrap() > 0.9);
    assert!(folder.run("textonic evaluate materials").contains("Accuracy: 100.0% of 18 images"));
}

#[test]
fn mistakes_are_explained() {
    let folder = Folder::with_data();
    folder.save("scenes/masks/0.png", &grey(5, 5, |_, _| 2));
    for (script, cause) in [
        ("textonic train scenes --masks 'truth/*' -o m", "no path below it is like \"truth/*\""),
        ("textonic train photos/day0 -o m", "a subfolder of images for each class"),
        ("textonic train nowhere -o m", "nowhere"),
        ("textonic train scenes -o m", "the mask is 5x5, but its image is 192x128"),
        ("textonic train materials --classifier tree -o m", "not one of auto, som, knn"),
        ("textonic train materials --classifier knn --distance chi2 -o m", "not all histograms"),
        ("textonic train materials --patch 0 -o m", "a patch must be"),
        ("textonic features photos --features riu2:8 -o f.npy", "a ring is P,R"),
        ("textonic predict scenes/classes.txt photos -o out", "not a Textonic model"),
        ("textonic predict m scenes/images -o scenes", "they would be overwritten"),
        ("textonic predict m photos --root scenes -o out", "is not below the root"),
    ] {
        folder.refuses(script, cause);
    }
}

#[test]
fn an_interrupted_run_resumes_only_with_the_same_model() {
    let folder = Folder::with_data();
    folder.run(
        "textonic train scenes -o model; textonic train scenes --seed 1 -o other; textonic predict model photos -o \
     whole",
    );
    // A pipe that nobody writes to holds the run up, after all the photos are done.
    let interrupt = || {
        let mut run = folder
            .shell(
                "rm -rf out stuck.png; mkfifo stuck.png; RAYON_NUM_THREADS=1 exec textonic predict model photos \
         stuck.png -o out",
            )
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while folder.attempt("[ -p stuck.png ] && grep -q day1/3 out/.textonic-progress").status != 0 {
            assert!(run.try_wait().unwrap().is_none());
        }
        run.kill().unwrap();
        run.wait().unwrap();
        folder.run(
            "rm stuck.png; [ ! -e out/predictions.csv ]; echo kept > out/masks/day0/0.png; rm out/masks/day0/2.png",
        );
    };
    interrupt();
    folder.run(
        "textonic predict model photos -o out; cmp out/predictions.csv whole/predictions.csv; cmp \
     out/masks/day0/2.png whole/masks/day0/2.png",
    );
    assert_eq!(folder.text("out/masks/day0/0.png"), "kept\n");
    assert_eq!(folder.run("find out -name '.*'"), "");
    interrupt();
    folder.run("textonic predict other photos -o out");
    assert_eq!(folder.mask("out/masks/day0/0.png").len(), 192 * 128);
}

/// The `sh` blocks of a page. Blocks that build or install are marked `bash`.
fn commands_in(page: &str) -> String {
    let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap();
    let commands: String = text.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    assert!(commands.contains("textonic"), "{page} shows no command");
    commands
}

#[test]
fn the_manual_s_commands_work() {
    for page in ["README.md", "docs/command.md"] {
        Folder::with_data().run(&commands_in(page));
    }
}

#[test]
fn shards_run_by_gnu_parallel_join_to_the_result_of_one_run() {
    let folder = Folder::with_data();
    (0..40).for_each(|seed| folder.save(&format!("photos/more/{seed}.png"), &texture(seed as usize % 3, seed)));
    folder.run("textonic train scenes -o scenes.textonic; textonic predict scenes.textonic photos -o whole");
    folder.run(&commands_in("docs/many-images.md").replace("-N 1000", "-N 10"));
    assert_eq!(folder.run("ls shards | wc -l").trim(), "5");
    folder.run(
        "diff -r whole/masks joined/masks; sort whole/predictions.csv > one; sort joined/predictions.csv | cmp - one",
    );
}

#[test]
fn shards_that_part_namesakes_give_the_names_of_one_run() {
    let folder = Folder::with_data();
    let long = "n".repeat(240);
    let names = ["a.jpg", "a.png", "a", "B.png", "b.png", "c:/d.png", "c_/d.png", "e.png"].map(String::from);
    for (seed, name) in (0..).zip(names.into_iter().chain([format!("{long}1.png"), format!("{long}2.png")])) {
        folder.save(&format!("alike/{name}"), &mosaic(seed).0);
    }
    folder.run("textonic train scenes -o model; textonic predict model alike -o whole");
    folder.run(
        "mkdir joined; find alike -type f | while read -r file; do rm -rf shard; \
         textonic predict model $file --root alike -o shard; cp -R shard/masks/. joined; done; diff -r whole/masks joined",
    );
    assert_eq!(folder.run("find joined -name '*.png' | wc -l").trim(), "10");
    // The names of long files lead back to their images.
    folder.run("mkdir -p again/images again/masks; cp alike/nnn* again/images; cp joined/nnn* again/masks");
    assert!(folder.attempt("textonic train again -o model").err.contains("from 2 images"));
}

#[test]
fn what_is_named_ignored_is_no_class() {
    let folder = Folder::with_data();
    folder.run("mv materials/grain materials/IGNORED");
    folder.write("scenes/classes.txt", "2 blotches\n3 stripes\n6 ignored\n");
    for (data, note) in [("materials", "6 images are labelled \"Ignored\""), ("scenes", "value 6 is named \"Ignored\"")]
    {
        let run = folder.attempt(&format!("textonic train {data} -o model"));
        assert!(
            run.status == 0 && run.err.contains(note) && run.err.contains("2 classes (blotches, stripes)"),
            "{}",
            run.err
        );
    }

    let mut model = textonic::model::Model::from_bytes(&folder.read("model")).unwrap();
    model.classes[0].name = "Ignored".into();
    folder.write("earlier", model.to_bytes());
    folder.run("textonic predict earlier photos -o out");
    assert_eq!(folder.text("out/classes.txt"), "2 Ignored\n3 stripes\n");
}

#[test]
fn too_many_class_folders_are_refused() {
    let folder = Folder::new();
    (0..2001).for_each(|class| folder.write(&format!("data/{class}/a.pgm"), "P2 1 1 255 0 "));
    let run = folder.attempt("textonic train data -o model");
    assert_eq!((run.status, &*run.err), (1, "error: data: 2001 different labels are past the limit of 2000 classes\n"));
}

#[test]
fn a_legend_can_make_255_a_class_and_a_page_s_mask_finds_it() {
    let folder = Folder::new();
    let (picture, truth) = mosaic(0);
    let mut stack = std::io::Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut stack).unwrap();
    for page in [&mosaic(1).0, &picture] {
        encoder.write_image::<tiff::encoder::colortype::Gray8>(192, 128, &page.to_bytes(None)).unwrap();
    }
    folder.write("data/images/stack.tif", stack.into_inner());
    let mask = renders::id_png(&truth.map(|kind| [0, 128, 255][usize::from(kind)])).unwrap();
    folder.write("data/masks/stack.tif.page2.png", mask);
    folder.write("data/classes.txt", "0 sound\n128 pit\n255 crack");
    folder.run("textonic train data -o model; textonic predict model data/images -o out");
    assert_eq!(folder.text("out/classes.txt"), "0 sound\n1 crack\n128 pit\n");
    let expected = truth.map(|kind| [0, 128, 1][usize::from(kind)]).data;
    assert!(share_equal(&folder.mask("out/masks/stack.tif.page2.png"), &expected) > 0.9);
}

#[test]
fn bands_are_chosen_and_deep_images_stand_on_their_own() {
    let folder = Folder::new();
    let save = |path: &str, planes: &[Picture], gain: u16| {
        let planes: Vec<Vec<u8>> = planes.iter().map(|plane| plane.to_bytes(None)).collect();
        let words = (0..64 * 64).flat_map(|at| planes.iter().map(move |plane| gain * u16::from(plane[at])));
        let page = tiff_writer::Page::new(64, 64, vec![words.flat_map(u16::to_le_bytes).collect()]);
        folder.write(path, page.with(258, &[16]).with(277, &[planes.len() as u32]).file());
    };
    let bands = |kind: usize, seed: u64| [noise(64, 64, 2 * seed + kind as u64), texture(kind, seed)];
    for (kind, seed) in itertools::iproduct!(0..2, 0..4) {
        save(&format!("data/{kind}/{seed}.tif"), &bands(kind, seed), 16);
    }
    save("new/a.tif", &bands(1, 8), 16);
    save("new/bright.tif", &bands(1, 8), 256);
    save("new/grey.tif", &[texture(1, 8)], 16);

    let run = folder.attempt("textonic train data --channels 2 -o model && textonic predict model new -o out");
    assert!(run.err.contains("channels: 2.") && run.err.contains("warning: new/bright.tif: its values are far above"));
    let table = folder.text("out/predictions.csv");
    let [header, usual, bright, grey] = table.lines().collect::<Vec<_>>()[..] else { panic!("{table}") };
    assert!(header.ends_with("page,error,warning") && usual.starts_with("new/a.tif,1,") && usual.ends_with(",,,"));
    assert!(bright.contains(",,,its values are far above") && grey.contains("lacks channel 2: it is grey,"), "{table}");

    folder.run("textonic features new/a.tif -o alone.csv; textonic features new/a.tif new/bright.tif -o both.csv");
    assert!(folder.text("both.csv").starts_with(&folder.text("alone.csv")));
    assert_eq!(folder.text("alone.csv").split(',').count(), 2 * 1211);
    folder.run("textonic features new/a.tif --channels 2 --range 0,65535 --features centiles -o dark.csv");
    assert!(folder.text("dark.csv").trim().split(',').all(|value| value.parse::<f32>().unwrap() < 1.0 / 16.0));
    assert!(
        folder
            .attempt("textonic features new -o mixed.csv")
            .err
            .contains("grey.tif: it has another number of channels")
    );
}

#[test]
fn the_plan_is_printed_and_flags_correct_it() {
    let folder = Folder::with_data();
    folder.run("mkdir -p set/train set/val; cp -R materials/* set/train; cd set; echo words > README.md");
    folder.run("cd set; for class in $(ls train); do mkdir val/$class; mv train/$class/[01].png val/$class; done");
    folder.run("mv scenes/masks scenes/truth; cp -R scenes/truth scenes/truth_colour; rm scenes/truth_colour/0.png");
    for (options, count, said) in [
        ("set", 6, "val/*.png: 6 images, held out for testing\nREADME.md: 1 skipped"),
        ("set --merge-splits", 18, "Classes by subfolder: blotches (6), grain (6), stripes (6)."),
        ("set --skip '*/grain' --merge-splits", 12, "as you chose"),
        ("scenes", 4 * 192 * 128, "truth_colour/*.png: 3 skipped (another form"),
        ("scenes --masks truth_colour", 3 * 192 * 128, "Images with no mask, and not used: 1, such as 0.png."),
        ("scenes --images truth --skip '*colour*'", 8, "images (4), truth (4)"),
    ] {
        let run = folder.attempt(&format!("textonic evaluate {options} --json"));
        assert!(run.status == 0 && run.err.contains(said), "{options}:\n{}", run.err);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&run.out).unwrap()["count"], count, "{options}");
    }
}
