use super::*;
use textonic::exchange::plan::ClassFolder;
use textonic::imaging::{Samples, mask};

fn mask_file(number: usize) -> Vec<u8> {
    id_png(&ids(number))
}

fn coloured(number: usize) -> Vec<u8> {
    let colours = ids(number).data.into_iter().flat_map(|id| [[9, 9, 90], [200, 0, 0], [0, 200, 0]][usize::from(id)]);
    encode_png(&Picture::new(WIDTH, HEIGHT, Samples::U8(colours.collect())).unwrap(), None).unwrap()
}

#[test]
fn masks_find_their_images_however_they_are_placed_and_named() {
    for (image, mask) in [
        ("images/#.png", "masks/#.png"),
        ("set/raw/#.png", "set/drawn/#.png"),
        ("a#.jpg", "a#.png"),
        ("a#.png", "a#_mask.png"),
        ("a#.png", "a#_Simple Segmentation.png"),
        ("x/cell#.png", "y/cell#-outlines.png"),
        ("#_sat.png", "#_b.png"),
        ("in/img_00#.png", "out/mask#.png"),
        ("in/rock#.png", "in/gt_rock#.png"),
        ("case#/scan.png", "case#/truth.png"),
        ("site#/images/tile.png", "site#/labels/tile.png"),
        ("training/images/2#_training.png", "training/1st_manual/2#_manual1.png"),
    ] {
        println!("{image} and {mask}");
        Set::pairs(image, mask, mask_file).import().assert_paired(0..4, photo);
    }
}

#[test]
fn pascal_voc_is_read_with_its_lists_of_splits() {
    let palette = |mask: &Mask| mask::encode(mask, [(1, [128, 0, 0]), (2, [0, 128, 0])]).unwrap();
    let imported = Set::default()
        .each(0..4, "VOC/JPEGImages/2007_#.jpg", jpeg)
        .each(0..4, "VOC/SegmentationClass/2007_#.png", |number| palette(&ids(number)))
        .each(0..4, "VOC/SegmentationObject/2007_#.png", |number| palette(&ids(number).map(|id| id * 2 % 3)))
        .each(0..4, "VOC/Annotations/2007_#.xml", |_| b"<annotation/>".into())
        .with("VOC/ImageSets/Main/val.txt", "2007_0\n")
        .with("VOC/ImageSets/Segmentation/val.txt", "2007_3\n")
        .import();
    imported.assert_paired(0..4, jpeg);
    assert_eq!(imported.document.truths.keys().map(|id| id.file).collect_vec(), [FileId::of(&jpeg(3))]);
    imported.assert_says("VOC/SegmentationObject/*.png: 4 skipped (another form");
    imported.assert_says("VOC/Annotations/*.xml: 4 skipped");
}

#[test]
fn cityscapes_gives_its_ids_and_holds_out_its_validation() {
    let mut set = Set::default();
    for (numbers, place) in [(0..2, "train/ulm/ulm"), (2..3, "train/bonn/bonn"), (3..5, "val/lindau/lindau")] {
        set = set
            .each(numbers.clone(), &format!("leftImg8bit/{place}_00#_019_leftImg8bit.png"), photo)
            .each(numbers.clone(), &format!("gtFine/{place}_00#_019_gtFine_color.png"), coloured)
            .each(numbers.clone(), &format!("gtFine/{place}_00#_019_gtFine_instanceIds.png"), |at| mask_file(at + 1))
            .each(numbers.clone(), &format!("gtFine/{place}_00#_019_gtFine_labelIds.png"), mask_file)
            .each(numbers, &format!("gtFine/{place}_00#_019_gtFine_polygons.json"), |_| b"{\"objects\": []}".into());
    }
    let imported = set.import();
    imported.assert_paired(0..5, photo);
    assert_eq!(imported.document.truths.len(), 2);
}

#[test]
fn roboflow_s_splits_have_their_own_lists_of_classes() {
    let mut set = Set::default();
    for (numbers, split) in [(0..3, "train"), (3..5, "valid")] {
        set = set
            .each(numbers.clone(), &format!("{split}/a_jpg.rf.#f3e.jpg"), jpeg)
            .each(numbers, &format!("{split}/a_jpg.rf.#f3e_mask.png"), mask_file)
            .with(&format!("{split}/_classes.csv"), "Pixel Value, Class\n0, background\n1, pit\n2, rust\n");
    }
    let imported = set.import();
    imported.assert_paired(0..5, jpeg);
    assert_eq!(imported.counts(), [("background", 3, 2), ("pit", 3, 2), ("rust", 3, 2)]);
}

#[test]
fn doodler_and_ilastik_give_their_masks_and_not_their_strokes_or_overlays() {
    let strokes = |number| id_png(&ids(number + 3));
    let doodler = Set::pairs("images/r#.png", "labels/r#_label.png", mask_file)
        .each(0..4, "doodles/r#_doodles.png", strokes)
        .each(0..4, "overlays/r#_overlay.png", |number| photo(number + 10));
    doodler.import().assert_paired(0..4, photo);
    let ilastik =
        Set::pairs("r#.png", "r#_Simple Segmentation.png", mask_file)
            .each(0..4, "r#_Probabilities.png", |number| photo(number + 10));
    ilastik.import().assert_paired(0..4, photo);
}

#[test]
fn a_set_for_inspection_is_sorted_by_its_folders_unless_its_masks_are_wanted() {
    let mvtec = Set::default()
        .each(0..4, "train/good/#.png", |number| photo(10 + number))
        .each(0..2, "test/good/#.png", |number| photo(20 + number))
        .each(0..3, "test/scratch/#.png", photo)
        .each(0..3, "ground_truth/scratch/#_mask.png", |number| white(number, 1));
    let sorted = mvtec.import();
    assert_eq!(sorted.counts(), [("good", 6, 0), ("scratch", 3, 0)]);
    sorted.assert_says("the training images lack the class \"scratch\"");
    assert!(sorted.plan.has_choice());

    let inspected = mvtec.import_into(Document::default(), Options { may_find_defects: true, ..Options::default() });
    assert!(inspected.plan.finds_defects && !inspected.plan.held_out.is_empty() && !sorted.plan.finds_defects);
    let masked = mvtec.import_into(Document::default(), Options { has_patches: true, ..Options::default() });
    assert_eq!(masked.areas(), [("good".into(), 9 * 1536 - 3 * 192), ("scratch".into(), 3 * 192)].into());
    assert!(masked.document.truths.is_empty(), "the flaws must be learned from");

    let beside = Set::default()
        .each(0..3, "flawed/a#.jpg", jpeg)
        .each(0..3, "flawed/a#.png", |number| white(number, 1))
        .each(3..6, "sound/b#.jpg", jpeg)
        .each(3..6, "sound/b#.png", |number| white(number, 9));
    assert_eq!(beside.import().counts(), [("flawed", 3, 0), ("sound", 3, 0)]);
}

#[test]
fn photographs_with_the_same_names_are_no_masks_whatever_their_folders_are_called() {
    let imported = Set::pairs("faces/bare/#.png", "faces/mask/#.png", |number| photo(10 + number)).import();
    assert_eq!(imported.counts(), [("bare", 4, 0), ("mask", 4, 0)]);
    assert!(!imported.plan.has_choice());
    let drawings =
        Set::pairs("sand/#.png", "rock/#.png", |number| photo(10 + number)).each(0..4, "tiles/#.png", mask_file);
    assert_eq!(drawings.import().counts(), [("rock", 4, 0), ("sand", 4, 0), ("tiles", 4, 0)]);
}

#[test]
fn a_mask_that_has_lost_its_image_goes_to_no_other_and_is_no_sample() {
    let imported = Set::pairs("a#.png", "a#_mask.png", mask_file)
        .with("b3.png", photo(9))
        .with("c3_mask.png", mask_file(7))
        .import();
    assert_eq!((imported.document.images.len(), imported.document.labels.len()), (5, 4), "{}", imported.report());
    imported.assert_says("c3_mask.png: no image has this mask's name");
    imported.assert_says("Images with no mask: 1, such as b3.png");

    let small =
        Set::pairs("pictures/#.png", "labels/#.png", |_| id_png(&Mask::from_fn(24, 16, |x, _| x as u8 / 12))).import();
    assert_eq!((small.document.images.len(), small.document.classes.len()), (4, 0));
    small.assert_says("the mask is 24x16, but its image is 48x32");
}

fn in_splits(training: &str, testing: &str) -> Set {
    let path = |pattern: &str, class| pattern.replace("CLASS", class);
    Set::default()
        .each(0..3, &path(training, "mud"), photo)
        .each(3..6, &path(training, "sand"), photo)
        .each(6..8, &path(testing, "mud"), photo)
        .each(8..9, &path(testing, "sand"), photo)
}

#[test]
fn a_test_split_is_held_out_wherever_its_folder_is() {
    for (training, testing) in [
        ("set/train/CLASS/#.png", "set/val/CLASS/#.png"),
        ("CLASS/Training/#.png", "CLASS/Testing/#.png"),
        ("seg_train/seg_train/CLASS/#.png", "seg_test/seg_test/CLASS/#.png"),
        ("train/images/CLASS/#.png", "validation/images/CLASS/#.png"),
    ] {
        assert_eq!(in_splits(training, testing).import().counts(), [("mud", 3, 2), ("sand", 3, 1)], "{training}");
    }
    let set = in_splits("train/CLASS/#.png", "test/CLASS/#.png");
    let merged = set.import_into(Document::default(), Options { merges_splits: true, ..Options::default() });
    assert_eq!(merged.counts(), [("mud", 5, 0), ("sand", 4, 0)]);
    let vehicles = Set::default().each(0..2, "bus/#.png", photo).each(2..4, "train/#.png", photo);
    assert_eq!(vehicles.import().counts(), [("bus", 2, 0), ("train", 2, 0)]);
}

#[test]
fn later_batches_join_their_classes_and_conflicts_are_named() {
    let first = Set::default().each(0..2, "set/mud/#.png", photo).each(2..4, "set/sand/#.png", photo);
    let later = |set: Set| set.import_into(first.import().document, Options::default());
    assert_eq!(later(Set::default().each(4..7, "more/Sand/#.png", photo)).counts(), [("mud", 2, 0), ("sand", 5, 0)]);
    assert_eq!(later(Set::default().each(4..7, "test/sand/#.png", photo)).counts(), [("mud", 2, 0), ("sand", 2, 3)]);
    assert_eq!(later(Set::default().each(4..7, "monday/#.png", photo)).counts(), [("mud", 2, 0), ("sand", 2, 0)]);
    let moved = later(Set::default().with("sand/copy.png", photo(0)));
    assert_eq!(moved.counts(), [("mud", 2, 0), ("sand", 2, 0)]);
    moved.assert_says("set/mud/0.png: it is in the folder \"sand\" too");

    let twice = first.with("set/sand/copy.png", photo(0)).import();
    assert_eq!(twice.counts(), [("mud", 1, 0), ("sand", 2, 0)]);
    twice.assert_says("set/mud/0.png: it is the same image as set/sand/copy.png");
}

#[test]
fn the_level_of_the_classes_can_be_chosen() {
    let set = in_splits("monday/CLASS/#.png", "friday/CLASS/#.png");
    assert!(set.import().plan.has_choice());
    let with = |class_folder| set.import_into(Document::default(), Options { class_folder, ..Options::default() });
    assert_eq!(with(ClassFolder::Auto).counts(), [("friday", 3, 0), ("monday", 6, 0)]);
    assert_eq!(with(ClassFolder::Depth(1)).counts(), [("mud", 5, 0), ("sand", 4, 0)]);
    assert_eq!(with(ClassFolder::None).counts(), []);
}

#[test]
fn side_files_that_only_look_like_labels_change_nothing() {
    let classes = Set::default().each(0..3, "Test 1/#.png", photo).each(3..6, "Test 2/#.png", photo);
    let imported = classes
        .with("metadata.csv", "file,category\n0.png,blurred\n")
        .with("sample_submission.csv", "image,label\n0.png,1\n1.png,1\n2.png,1\n3.png,1\n")
        .with("class_info.txt", "The classes\n2 were tested\nby us")
        .import();
    assert_eq!(imported.counts(), [("Test 1", 3, 0), ("Test 2", 3, 0)]);
    assert!(imported.plan.problems.is_empty(), "{}", imported.report());

    let disputed = Set::pairs("#_json/img.png", "#_json/label.png", mask_file);
    let disputed =
        disputed.with("0_json/label_names.txt", "soil\npit\nrust").with("1_json/label_names.txt", "soil\nrust");
    assert_eq!(disputed.import().document.labels.len(), 3);
}

#[test]
fn the_kinds_of_flaw_are_found_below_the_kinds_of_part() {
    let mut set = Set::default();
    for (first, part) in [(0, "carpet"), (10, "wood")] {
        set = set
            .each(first..first + 3, &format!("{part}/train/good/#.png"), photo)
            .each(first + 3..first + 5, &format!("{part}/test/hole/#.png"), photo)
            .each(first + 3..first + 5, &format!("{part}/ground_truth/hole/#_mask.png"), |number| white(number, 1));
    }
    assert_eq!(set.import().counts(), [("good", 6, 0), ("hole", 4, 0)]);
}
