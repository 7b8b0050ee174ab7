//! `textonic train --defects`, and what its model predicts.

use crate::folder::Folder;
use crate::support::*;

#[test]
fn a_plain_folder_of_good_parts_gives_verdicts_scores_and_masks() {
    let folder = Folder::with_data();
    let grain = Texture::new(2, 40);
    let is_hole = |x: usize, y: usize| x.abs_diff(40) < 9 && y.abs_diff(20) < 9;
    folder
        .save("new/hole.png", &grey(64, 64, |x, y| if is_hole(x, y) { 0 } else { grain.at(x as f32, y as f32) as u8 }));
    folder.save("new/taught.png", &texture(2, 0));
    for features in [format!("--weights '{WEIGHTS}'"), "--features auto".into()] {
        folder.run(&format!(
            "rm -rf out; textonic train materials/grain --defects {features} -o model; \
             textonic predict model new --weights '{WEIGHTS}' -o out"
        ));
        let table = folder.text("out/predictions.csv");
        let starts = ["image,label,score,flaws,flaw_pixels,kind,", "new/hole.png,defect,", "new/taught.png,good,0."];
        assert!(itertools::zip_eq(table.lines(), starts).all(|(line, start)| line.starts_with(start)), "{table}");
        assert_eq!(folder.mask("out/masks/hole.png")[20 * 64 + 40], 1);
        assert!(folder.mask("out/masks/taught.png").iter().all(|&id| id == 0));
        let mut scores = tiff::decoder::Decoder::new(std::io::Cursor::new(folder.read("out/scores/hole.tif"))).unwrap();
        let Ok(tiff::decoder::DecodingResult::F32(scores)) = scores.read_image() else { panic!("expected floats") };
        assert!(scores.len() == 64 * 64 && scores[20 * 64 + 40] > scores[60 * 64 + 4]);
    }
    folder.refuses("textonic train materials --defects --features auto -o model", "is called \"good\"");
    folder.refuses("textonic train materials --false-alarms 1 -o model", "goes with --defects");
}
