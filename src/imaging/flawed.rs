//! Made-up parts for trying out defect detection: pieces of a material, some with a flaw drawn on them.

use super::{Picture, Plane, Rect, Samples};

/// The material is cut into so many pieces each way.
const PIECES: usize = 4;
/// The first so many are the good set. The others are turned four ways, to be inspected.
const GOOD_PIECES: usize = 10;
const KINDS: [&str; 4] = ["good", "scratch", "hole", "stain"];

/// Each with its path in a data set that is laid out as MVTec AD is.
pub fn parts(material: &Picture) -> Vec<(String, Picture)> {
    let side = material.width.min(material.height) / PIECES;
    let mut parts = Vec::new();
    for index in 0..PIECES * PIECES {
        let piece =
            material.cropped(Rect { x: index % PIECES * side, y: index / PIECES * side, width: side, height: side });
        if index < GOOD_PIECES {
            parts.push((format!("parts/train/good/{index:02}.png"), piece));
            continue;
        }
        // As EXIF's first four orientations do.
        for (orientation, kind) in (1..).zip(KINDS) {
            let number = index * KINDS.len() + usize::from(orientation);
            let flawed = with_flaw(&piece.clone().oriented(orientation), kind, number);
            parts.push((format!("parts/test/{kind}/{number}.png"), flawed));
        }
    }
    parts
}

/// The number decides its place and its direction.
fn with_flaw(piece: &Picture, kind: &str, number: usize) -> Picture {
    let side = piece.width as f32;
    let [middle_x, middle_y, turn] = [0.618, 0.755, 0.57].map(|step: f32| (number as f32 * step).fract());
    let (sin, cos) = (turn * std::f32::consts::PI).sin_cos();
    let bytes = piece.to_bytes(None);
    let flawed = Plane::from_fn(piece.width, piece.height, |x, y| {
        let right = x as f32 / side - 0.25 - middle_x / 2.0;
        let down = y as f32 / side - 0.25 - middle_y / 2.0;
        let along = cos * right + sin * down;
        let across = cos * down - sin * right;
        // How far the pixel is from the flaw's middle, with its edge at one, and the grey within.
        let (distance, grey) = match kind {
            "scratch" => ((along / 0.22).powi(4) + ((across + along * along) / 0.012).powi(2), 250.0),
            "hole" => (along.hypot(across) / 0.055, 10.0),
            "stain" => {
                ((along / 0.15).hypot(across / 0.1) + 0.12 * (40.0 * along).sin() * (30.0 * across).cos(), 150.0)
            }
            _ => (f32::MAX, 0.0),
        };
        let own = f32::from(bytes[(y * piece.width + x) * piece.channels]);
        (own + (4.0 * (1.0 - distance)).clamp(0.0, 0.92) * (grey - own)) as u8
    });
    Picture::new(piece.width, piece.height, Samples::U8(flawed.data)).expect("one value for each pixel")
}
