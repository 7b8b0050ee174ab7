//! What the pointer and the keys do in the image: select, brush, fill and erase.

use super::overlays::Overlays;
use super::shapes::ShapeTools;
use crate::actions::painting::label_samples;
use crate::draw::geometry::{Area, Point, Transform, between, distance};
use crate::draw::pane::{Combine, Controls, Gesture, Pane};
use crate::draw::pen::Pen;
use crate::label::state::{ImageTool, LabelTab};
use crate::parts::shown_image::ShownImage;
use crate::platform::blobs::Attachments;
use crate::platform::keyboard;
use crate::platform::reactive::effect;
use crate::project::OpenProject;
use crate::widgets::css;
use itertools::iproduct;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use textonic::jobs::mapping::Flood;
use textonic::labels::{ClassId, IGNORED, Label, Layer, Layout, Origin, PatchRef};
use textonic::project::Paint;

/// Half a pixel's diagonal: the least radius with which a dab always covers a pixel.
const MIN_BRUSH_RADIUS: f32 = 0.71;
/// A selecting drag is looked at every so many pixels of the screen, and at so many steps along the brush's radius.
const SELECT_STEP_PIXELS: f64 = 3.0;
const SELECT_STEPS_PER_RADIUS: i32 = 4;

#[derive(Clone, Copy)]
pub struct ImageTools {
    project: OpenProject,
    tab: LabelTab,
    shown: Memo<Option<ShownImage>>,
    pane: Pane,
    shapes: ShapeTools,
    cursor: RwSignal<Option<Point>>,
    /// Of the drag in progress.
    stroke: RwSignal<Vec<Point>>,
    /// The last one, which stays on the screen until the overlay shows its labels.
    committed_stroke: RwSignal<Vec<Point>>,
    /// Whether the gesture in progress selects or deselects.
    is_adding: StoredValue<bool>,
    /// How a fill by it treats stronger labels.
    fill_paint: StoredValue<Paint>,
}

impl ImageTools {
    pub fn new(
        project: OpenProject,
        tab: LabelTab,
        shown: Memo<Option<ShownImage>>,
        pane: Pane,
        overlays: Overlays,
    ) -> Self {
        let committed_stroke = RwSignal::new(Vec::new());
        effect(move || {
            if committed_stroke.with(|stroke| !stroke.is_empty()) && !overlays.is_catching_up() {
                committed_stroke.write().clear();
            }
        });
        let is_adding = StoredValue::new(true);
        Self {
            project,
            tab,
            shown,
            pane,
            shapes: ShapeTools::new(project, tab, shown, pane),
            cursor: RwSignal::default(),
            stroke: RwSignal::default(),
            committed_stroke,
            is_adding,
            fill_paint: StoredValue::new(Paint::Over),
        }
    }

    pub fn draw(&self, pen: &Pen, transform: Transform, layout: &Layout) {
        if layout.whole {
            return;
        }
        let tool = self.tab.image_tool.get();
        let radius = f64::from(self.tab.brush_radius.get());
        if matches!(tool, ImageTool::Brush | ImageTool::Erase) {
            let class = self.project.view.class.get().filter(|_| tool == ImageTool::Brush);
            let colour = class.map_or([u8::MAX; 3], |class| self.project.document.palette().colour(class));
            for stroke in [self.committed_stroke, self.stroke] {
                draw_stroke(pen, transform, &stroke.read(), colour, radius);
            }
        }
        self.shapes.draw(pen, transform, self.cursor.get());
        if let Some(at) = self.cursor.get().filter(|_| tool != ImageTool::Pan) {
            let is_pointed = tool == ImageTool::Fill || self.draws_shapes();
            pen.circle(transform.to_screen(at), if is_pointed { 3.0 } else { radius });
            pen.outline(1.0);
        }
        if let (Some(library), Some(sample)) = (self.project.library.shown(), self.project.hovered.get()) {
            let (layout, patch) = library.patch_of(sample);
            let area = transform.area(layout.rect(patch));
            pen.rectangle(area);
            pen.outline(2.0);
            // A small patch would be hard to find without a ring around it.
            pen.circle(area.centre(), area.width.max(area.height) + 14.0);
            pen.outline(2.0);
        }
    }

    /// A whole image can only be selected.
    fn tool(&self) -> ImageTool {
        if self.project.document.is_whole() { ImageTool::Select } else { self.tab.image_tool.get() }
    }

    fn draws_shapes(&self) -> bool {
        matches!(self.tool(), ImageTool::Rectangle | ImageTool::Polygon)
    }

    /// In the image's pixels.
    fn radius(&self) -> f64 {
        f64::from(self.tab.brush_radius.get()) / self.pane.transform().scale
    }

    fn samples_at(&self, points: impl IntoIterator<Item = Point>) -> Vec<u32> {
        let (Some(library), Some(image)) = (self.project.library.shown(), self.shown.get()) else { return Vec::new() };
        let Some(position) = library.position(image.id) else { return Vec::new() };
        let first = library.index.samples(position).start;
        let patches =
            points.into_iter().filter_map(|[x, y]| library.index.layouts[position].patch_at(x as f32, y as f32));
        patches.map(|patch| (first + patch) as u32).collect()
    }

    /// Selects the patches under the brush between two points, or for a click the one patch there.
    fn select(&self, from: Point, to: Point) {
        let steps = (distance(from, to) * self.pane.transform().scale / SELECT_STEP_PIXELS).ceil().max(1.0);
        let centres = (0..=steps as usize).map(|step| between(from, to, step as f64 / steps));
        let reach = if from == to { 0 } else { SELECT_STEPS_PER_RADIUS };
        let spacing = self.radius() / f64::from(SELECT_STEPS_PER_RADIUS);
        let disc = iproduct!(-reach..=reach, -reach..=reach).filter(|(dx, dy)| dx * dx + dy * dy <= reach * reach);
        let points = iproduct!(centres, disc)
            .map(|([x, y], (dx, dy))| [x + f64::from(dx) * spacing, y + f64::from(dy) * spacing]);
        let samples = self.samples_at(points);
        self.project.selection.update(|selection| {
            if selection.is_empty() {
                selection.origin = Origin::Direct;
            }
            selection.mark(samples, self.is_adding.get_value());
        });
    }

    fn press(&self, at: Point, combine: Combine, is_shifted: bool) {
        self.fill_paint.set_value(if is_shifted { Paint::Replace } else { Paint::Over });
        self.is_adding.set_value(combine != Combine::Remove);
        self.stroke.set(vec![at]);
        if combine == Combine::Replace || (combine == Combine::Touch && self.tool() != ImageTool::Select) {
            self.project.selection.clear();
        }
        if self.tool() == ImageTool::Select {
            self.select(at, at);
        }
    }

    fn drag(&self, to: Point) {
        let from = self.stroke.read().last().copied().unwrap_or(to);
        self.cursor.set(Some(to));
        self.stroke.write().push(to);
        if self.tool() == ImageTool::Select {
            self.select(from, to);
        }
    }

    fn release(&self, at: Point) {
        let stroke = std::mem::take(&mut *self.stroke.write());
        let sample = self.samples_at([at]).pop();
        self.project.focused.set(sample);
        match (self.tool(), self.project.view.class.get()) {
            (ImageTool::Erase, _) => self.commit_stroke("Erase", stroke, IGNORED, Paint::Erase),
            (ImageTool::Brush, Some(class)) => self.commit_stroke("Brush", stroke, class, Paint::Over),
            (ImageTool::Fill, Some(class)) => {
                if let Some(seed) = sample {
                    fill(self.project, seed, class, self.tab.fill_tolerance.get(), self.fill_paint.get_value());
                }
            }
            (ImageTool::Brush | ImageTool::Fill, None) => {
                self.project.notices.tell("Add a class first, to paint with.")
            }
            (ImageTool::Select | ImageTool::Rectangle | ImageTool::Polygon | ImageTool::Pan, _) => {}
        }
    }

    fn commit_stroke(&self, title: &str, stroke: Vec<Point>, class: ClassId, paint: Paint) {
        let Some(ShownImage { id, layout }) = self.shown.get() else { return };
        let points: Vec<[f32; 2]> = stroke.iter().map(|point| point.map(|along| along as f32)).collect();
        let radius = (self.radius() as f32).max(MIN_BRUSH_RADIUS);
        let layer = Layer::from_stroke(layout.width, layout.height, &points, radius, Label::direct(class));
        self.project.document.commit(title, |document| document.paint(id, &layer, paint));
        self.committed_stroke.set(stroke);
    }
}

impl Controls for ImageTools {
    fn is_panning(&self) -> bool {
        self.tab.image_tool.get() == ImageTool::Pan || self.project.document.is_whole()
    }

    fn on_gesture(&self, gesture: Gesture) {
        match gesture {
            Gesture::Hover(at) => self.cursor.set(at),
            _ if self.draws_shapes() => {
                if let Gesture::Drag(at) | Gesture::Press { at, .. } = gesture {
                    self.cursor.set(Some(at));
                }
                self.shapes.on_gesture(gesture);
            }
            Gesture::Press { at, combine } => self.press(at, combine, combine == Combine::Add),
            Gesture::Drag(to) => self.drag(to),
            Gesture::Release { at, .. } => self.release(at),
            Gesture::Abandon => self.stroke.write().clear(),
            Gesture::DoubleClick(_) => {}
        }
    }

    /// The arrows move a cursor from patch to patch, and Space uses the tool there.
    fn on_key(&self, event: &KeyboardEvent) -> bool {
        let Some(ShownImage { layout, .. }) = self.shown.get().filter(|image| !image.layout.whole) else {
            return false;
        };
        if self.shapes.on_key(&event.key()) {
            return true;
        }
        let cols = layout.grid.cols();
        let rows = layout.grid.rows();
        let middle = rows / 2 * cols + cols / 2;
        let patch = self.cursor.get().and_then(|[x, y]| layout.patch_at(x as f32, y as f32)).unwrap_or(middle);
        let is_space = event.key() == " ";
        let patch = match keyboard::arrow(&event.key()) {
            Some(step) => keyboard::stepped(patch, step, cols, rows),
            None if is_space => patch,
            None => return false,
        };
        let at = Area::from(layout.rect(patch)).centre();
        if is_space && self.draws_shapes() {
            self.shapes.add_corner(at);
        } else if is_space || event.shift_key() {
            self.press(at, if event.alt_key() { Combine::Remove } else { Combine::Add }, is_space && event.shift_key());
            self.release(at);
        }
        self.cursor.set(Some(at));
        self.pane.bring_into_view(at);
        true
    }
}

fn draw_stroke(pen: &Pen, transform: Transform, stroke: &[Point], colour: [u8; 3], radius: f64) {
    // The last point comes twice, as a line of one point is not drawn.
    pen.line(stroke.iter().chain(stroke.last()).map(|&point| transform.to_screen(point)));
    pen.set_line_cap("round");
    pen.set_line_join("round");
    pen.set_global_alpha(0.7);
    pen.stroke_with(&css(colour), 2.0 * radius);
    pen.set_global_alpha(1.0);
}

/// Fills by texture, which is a judgement of the features, so the result is no direct label.
fn fill(project: OpenProject, seed: u32, class: ClassId, tolerance: f32, paint: Paint) {
    project.tasks.start("Filling", async move |_| {
        let library = project.library.require()?;
        let position = library.position_of_sample(seed);
        let mut attachments = Attachments::default();
        let config = project.refinement.config_for(&library, [library.images[position]]);
        let store = library.attach_images(&config, &[position], &mut attachments);
        let seed = PatchRef { image: 0, ..library.index.patch_ref(seed) };
        let is_reached = project.pool.run(Flood { store, seed, tolerance }, attachments).await?;
        // What is ignored stays so, whatever cluster is labelled later.
        let label = Label { class, origin: if class == IGNORED { Origin::Direct } else { Origin::Answer } };
        let samples = library.index.samples(position).zip(is_reached).filter(|(_, is_reached)| *is_reached);
        let samples: Vec<u32> = samples.map(|(sample, _)| sample as u32).collect();
        project.library.check_unchanged(&library)?;
        // The class may have been deleted meanwhile.
        if project.document.class(class).is_some() {
            label_samples(project, &samples, label, paint, None);
        }
        Ok(())
    });
}
