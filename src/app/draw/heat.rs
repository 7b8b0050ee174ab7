//! A detector's heat map, over its image.

use super::geometry::{Area, Transform};
use super::pen::{Pen, Scaling};
use super::sprite::{self, Rgba};
use textonic::exchange::heat;
use textonic::model::Inspection;
use web_sys::HtmlCanvasElement;

/// `scratch` is any canvas off the screen. The `transform` is from the inspected image's pixels.
pub fn draw(pen: &Pen, transform: Transform, inspection: &Inspection, scratch: &HtmlCanvasElement) {
    let cells = inspection.cell_heat();
    let pixels: Vec<Rgba> = cells.data.iter().map(|&score| heat::colour(score)).collect();
    sprite::repaint(scratch, &pixels, cells.width);
    let area = Area::from(inspection.grid.layout.area);
    let [width, height] = inspection.grid.cell_size();
    let covered = Area { width: width * cells.width as f64, height: height * cells.height as f64, ..area };
    pen.save();
    pen.rectangle(transform.area(area));
    pen.clip();
    pen.picture(scratch, transform.area(covered), Scaling::Smooth);
    pen.restore();
}
