//! Objects, probabilities and maps from `predict`.

use crate::folder::Folder;
use crate::support::*;
use itertools::Itertools;
use textonic::imaging;

fn table(folder: &Folder, path: &str) -> Vec<Vec<String>> {
    folder.text(path).lines().map(|line| line.split(',').map(String::from).collect()).collect()
}

#[test]
fn objects_add_up_to_the_masks_in_each_images_own_unit() {
    let folder = Folder::with_data();
    let map = tiff_writer::Page::new(192, 128, vec![mosaic(60).0.to_bytes(None)]).on_map(32633, [5e5, 6e6], 0.5).file();
    folder.write("new/map.tif", &map);
    folder.save("new/=plain.png", &mosaic(61).0);
    folder.write("new/broken.png", "x");
    folder.run("textonic train scenes --features riu2:8,1 --detail context -o m");
    folder.refuses(
        "cd new; textonic predict ../m * -o out --objects --outlines --probabilities --pixel-size 250nm",
        "broken.png",
    );

    let objects = table(&folder, "new/out/objects.csv");
    let header =
        "image,class,object,pixels,area,diameter,perimeter,length,width,angle,circularity,x,y,touches_edge,unit";
    assert_eq!(objects[0].join(","), header);
    let areas = table(&folder, "new/out/areas.csv");
    let images =
        [("'=plain.png", "=plain", "um", 0.25, "typed"), ("map.tif", "map", "m", 0.5, "from the georeference")];
    for ((image, stem, unit, side, source), (id, class)) in
        itertools::iproduct!(images, [(2, "blotches"), (3, "stripes"), (6, "fine grain")])
    {
        let pixels = folder.mask(&format!("new/out/masks/{stem}.png")).into_iter().filter(|&own| own == id).count();
        let own = objects.iter().filter(|row| row[0] == image && row[1] == class && row[14] == unit).collect_vec();
        let sum = |column: usize| own.iter().map(|row| row[column].parse::<f64>().unwrap()).sum::<f64>();
        assert_eq!([sum(3), sum(4)], [pixels as f64, pixels as f64 * side * side]);
        let summary = areas.iter().find(|row| row[0] == image && row[1] == class).unwrap();
        assert_eq!(summary[5..7], [sum(4).to_string(), own.len().to_string()]);
        assert_eq!(summary[10..], [unit, &side.to_string(), &side.to_string(), source]);
    }
    let place = |file: &[u8]| imaging::headers(file).unwrap().remove(0).georeference.unwrap();
    assert_eq!(place(&folder.read("new/out/masks/map.tif")), place(&map));
    assert_eq!(place(&folder.read("new/out/probabilities/map.tif")), place(&map));
    let written = "areas.csv classes.txt masks objects.csv outlines predictions.csv probabilities";
    assert_eq!(folder.run("ls -A new/out").lines().join(" "), written);

    // Its own results are no inputs of the next run, which has other options.
    folder.run("rm new/broken.png; textonic predict m new -o new/out --objects --class Stripes --min-size 300");
    let objects = table(&folder, "new/out/objects.csv");
    assert_eq!(
        objects[1..].iter().map(|row| (&*row[1], &*row[14])).dedup().collect_vec(),
        [("stripes", "px"), ("stripes", "m")]
    );
    assert!(objects[1..].iter().all(|row| row[3].parse::<u32>().unwrap() >= 300));

    folder.refuses(
        "textonic predict m new -o other --objects --thin crack",
        "no class \"crack\"; it has blotches, stripes",
    );
    folder.refuses("textonic predict m new -o other --split", "--objects");
    folder.refuses("textonic predict m new -o other --objects --pixel-size 1,500", "decimals or thousands");
    folder.refuses("textonic train materials -o w; textonic predict w new -o other --objects", "no mask with objects");
}
