//! The JSON file that labelme and AnyLabeling put beside an image.

use super::{Outlines, Shape, ShapeFile};
use crate::{Context, Result, error};
use serde::Deserialize;

/// Lines and points have no width of their own, and are taken to mark the pixels that they touch.
const LINE_RADIUS: f32 = 1.0;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    shapes: Vec<Drawn>,
    image_path: Option<String>,
    image_width: Option<usize>,
    image_height: Option<usize>,
}

#[derive(Deserialize)]
struct Drawn {
    label: String,
    points: Vec<[f32; 2]>,
    shape_type: Option<String>,
}

pub fn parse(text: &str) -> Result<ShapeFile> {
    let file: File = serde_json::from_str(text).about("it is not as labelme writes it")?;
    let outlines = Outlines {
        image: file.image_path.unwrap_or_default().replace('\\', "/"),
        size: file.image_width.zip(file.image_height),
        shapes: file.shapes.into_iter().map(shape).collect::<Result<_>>()?,
    };
    Ok(ShapeFile { images: vec![outlines], ..ShapeFile::default() })
}

fn shape(Drawn { label, points, shape_type }: Drawn) -> Result<(String, Shape)> {
    let shape = match (shape_type.as_deref().unwrap_or("polygon"), &points[..]) {
        ("rectangle", &[corner, opposite]) => Shape::rectangle(corner, opposite),
        ("circle", &[[x, y], [rim_x, rim_y]]) => {
            Shape::Stroke { points: vec![[x, y]], radius: (rim_x - x).hypot(rim_y - y) }
        }
        ("polygon" | "rectangle" | "rotation" | "oriented_rectangle", _) => Shape::Polygon(vec![points]),
        ("line" | "linestrip" | "point", _) => Shape::Stroke { points, radius: LINE_RADIUS },
        (other, _) => return Err(error!("\"{label}\" is a shape of the type {other}; save it as a polygon")),
    };
    Ok((label, shape))
}
