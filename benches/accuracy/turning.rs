//! Whether the default keeps its answer when test images are turned or dimmed, and no training image was.

use crate::data::{self, Task};
use crate::table::{Table, percent, share};
use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use std::path::Path;
use textonic::features::{Purpose, pretrained};
use textonic::imaging::{Picture, Plane, Rect, Samples, mirror};
use textonic::labels::ClassId;

const TASKS: [&str; 3] = ["kth-tips", "neu", "outex"];
/// The network would take half an hour for every test image under every change.
const STEP_WITH_NETWORK: usize = 5;

#[derive(Clone, Copy)]
enum Change {
    /// Every value is multiplied by this, and rounded to 8 bits.
    Dimmed(f32),
    /// The middle square that any turn leaves filled, after a turn by so many degrees.
    Turned(f32),
}

/// Each series begins with the change that changes nothing, to which the others are compared.
const SERIES: [&[(&str, Change)]; 2] = [
    &[
        ("Unchanged", Change::Dimmed(1.0)),
        ("Half the brightness", Change::Dimmed(0.5)),
        ("A quarter of the brightness", Change::Dimmed(0.25)),
    ],
    &[
        ("Middle square", Change::Turned(0.0)),
        ("Turned by 10°", Change::Turned(10.0)),
        ("Turned by 30°", Change::Turned(30.0)),
        ("Turned by 45°", Change::Turned(45.0)),
        ("Turned by 90°", Change::Turned(90.0)),
    ],
];

impl Change {
    fn apply(self, picture: &Picture) -> Picture {
        let bytes = picture.to_bytes(None);
        match self {
            Self::Dimmed(gain) => {
                let dimmed = bytes.iter().map(|&value| (gain * f32::from(value)).round() as u8);
                Picture { samples: Samples::U8(dimmed.collect()), ..picture.clone() }
            }
            Self::Turned(degrees) => {
                let grey = bytes.into_iter().step_by(picture.channels).collect();
                let plane = turned(&Plane { width: picture.width, height: picture.height, data: grey }, degrees);
                Picture::new(plane.width, plane.height, Samples::U8(plane.data)).expect("one value for each pixel")
            }
        }
    }
}

fn turned(plane: &Plane<u8>, degrees: f32) -> Plane<u8> {
    let side = (Rect::middle_square(plane.width, plane.height).width as f32 / 2_f32.sqrt()) as usize;
    let (sin, cos) = degrees.to_radians().sin_cos();
    // The pivot is a whole pixel, so that right angles need no interpolation.
    Plane::from_fn(side, side, |x, y| {
        let [x, y] = [x, y].map(|at| at as f32 - (side / 2) as f32);
        bicubic(plane, (plane.width / 2) as f32 + cos * x - sin * y, (plane.height / 2) as f32 + sin * x + cos * y)
    })
}

/// Catmull-Rom, which blurs less than bilinear interpolation and so is nearer to turning the sample itself.
fn bicubic(plane: &Plane<u8>, x: f32, y: f32) -> u8 {
    let taps = |at: f32, len: usize| {
        [-1.0, 0.0, 1.0, 2.0].map(|offset| {
            let tap = at.floor() + offset;
            let d = (at - tap).abs();
            let weight = if d < 1.0 { (1.5 * d - 2.5) * d * d + 1.0 } else { ((2.5 - 0.5 * d) * d - 4.0) * d + 2.0 };
            (mirror(tap as isize, len), weight)
        })
    };
    let pairs = itertools::iproduct!(taps(x, plane.width), taps(y, plane.height));
    pairs.map(|((x, across), (y, down))| across * down * f32::from(plane.at(x, y))).sum::<f32>().round() as u8
}

struct Figures {
    accuracy: f64,
    /// The share of the answers that are those of the first change in the series.
    same_answers: f64,
}

/// The figures for each change.
fn measure(task: &Task<ClassId>) -> Result<Vec<Figures>> {
    let config = data::default_config(&task.train.pictures, true);
    let model = task.model(&config, &data::extract(&config, &task.train.pictures, Purpose::Training)?, |_| true)?;
    let answers = |(_, change): &(&str, Change)| {
        let pictures: Vec<_> = task.test.pictures.par_iter().map(|picture| change.apply(picture)).collect();
        let verdicts = data::verdicts(&model, &data::extract(&config, &pictures, Purpose::Answering)?)?;
        anyhow::Ok(verdicts.iter().map(|verdict| model.classes[verdict.class].id).collect_vec())
    };
    let mut figures = Vec::new();
    for series in SERIES {
        let all: Vec<Vec<ClassId>> = series.iter().map(answers).try_collect()?;
        let agreement = |a: &[ClassId], b: &[ClassId]| share(a.iter().zip(b).map(|(a, b)| a == b));
        figures.extend(
            all.iter().map(|own| Figures {
                accuracy: agreement(own, &task.test.truths),
                same_answers: agreement(own, &all[0]),
            }),
        );
    }
    Ok(figures)
}

pub fn run(folder: &Path) -> Result<()> {
    let step = if pretrained::is_installed() { STEP_WITH_NETWORK } else { 1 };
    let thinned = |name: &&str| {
        let mut task = Task::of_images(folder, name)?;
        task.test.pictures = task.test.pictures.into_iter().step_by(step).collect();
        task.test.truths = task.test.truths.into_iter().step_by(step).collect();
        measure(&task)
    };
    let columns: Vec<_> = TASKS.iter().map(thinned).try_collect()?;
    let table = Table::new(&[&["Test images: accuracy (same answer)"], &TASKS[..]].concat());
    for (row, (title, _)) in SERIES.concat().into_iter().enumerate() {
        let cell = |figures: &Figures| format!("{} ({})", percent(figures.accuracy), percent(figures.same_answers));
        table.row(title, columns.iter().map(|column| cell(&column[row])));
    }
    Ok(())
}
