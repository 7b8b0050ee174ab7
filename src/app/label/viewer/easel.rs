//! What the pointer and the keys do in the image: select, brush, fill and erase.

use super::{Tool, viewer};
use crate::draw::pane::{self, Gesture, Pane, Transform};
use crate::draw::pen::{self, Pen, Point};
use crate::pipeline::library;
use crate::platform::blobs::Attachments;
use crate::platform::{activity, notices, pool};
use crate::state::{self, Selection, app};
use crate::widgets::css;
use leptos::prelude::*;
use textonic::jobs::mapping::Flood;
use textonic::labels::{IGNORED, Label, Layer, Origin};
use textonic::labels::{Layout, PatchRef};
use textonic::project::{ImageId, Paint};

#[derive(Clone, Copy)]
pub(super) struct Easel {
    pub(super) shown: Memo<Option<(ImageId, Layout)>>,
    pub(super) pane: Pane,
    pub(super) cursor: RwSignal<Option<Point>>,
    pub(super) stroke: RwSignal<Vec<Point>>,
    pub(super) is_adding: StoredValue<bool>,
}

impl Easel {
    fn radius(self) -> f64 {
        f64::from(viewer().radius.get()) / self.pane.transform().scale
    }

    fn sample_at(self, [x, y]: Point) -> Option<u32> {
        let (library, (id, _)) = app().library.get().zip(self.shown.get())?;
        let image = library.index(id)?;
        Some(
            (library.sample_index.samples(image).start
                + library.sample_index.layouts[image].patch_at(x as f32, y as f32)?) as u32,
        )
    }

    fn layer(self, layout: &Layout, points: &[Point], label: Label) -> Layer {
        let points: Vec<[f32; 2]> = points.iter().map(|point| point.map(|along| along as f32)).collect();
        Layer::from_stroke(layout.width, layout.height, &points, (self.radius() as f32).max(0.71), label)
    }

    /// Selects the patches under the brush between two points.
    fn select(self, from: Point, to: Point) {
        let radius = self.radius();
        let steps = (pane::apart(from, to) * self.pane.transform().scale / 3.0).ceil().max(1.0);
        let centres = (0..=steps as usize)
            .map(|step| [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * step as f64 / steps));
        let reach = if from == to { 0 } else { 4 };
        let offsets = itertools::iproduct!(-reach..=reach, -reach..=reach)
            .filter(|(dx, dy)| dx * dx + dy * dy <= 16)
            .map(|(dx, dy)| [dx, dy].map(|step| f64::from(step) * radius / 4.0));
        let samples: Vec<u32> = itertools::iproduct!(centres, offsets)
            .filter_map(|(centre, offset)| self.sample_at([centre[0] + offset[0], centre[1] + offset[1]]))
            .collect();
        app().selection.update(|selection| {
            selection.origin = if selection.count == 0 { Origin::Direct } else { selection.origin };
            selection.mark(samples, self.is_adding.get_value());
        });
    }

    pub(super) fn on_gesture(self, gesture: Gesture) {
        let (Some((id, layout)), tool) =
            (self.shown.get(), if app().is_whole() { Tool::Select } else { viewer().tool.get() })
        else {
            return;
        };
        match gesture {
            Gesture::Hover(at) => self.cursor.set(at),
            Gesture::Press { at, adds, removes } => {
                self.is_adding.set_value(!removes);
                self.stroke.set(vec![at]);
                if !adds && !removes {
                    app().selection.set(Selection::default());
                }
                if tool == Tool::Select {
                    self.select(at, at);
                }
            }
            Gesture::Drag(at) => {
                let last = self.stroke.read().last().copied().unwrap_or(at);
                self.cursor.set(Some(at));
                self.stroke.write().push(at);
                if tool == Tool::Select {
                    self.select(last, at);
                }
            }
            Gesture::Release { at, .. } => {
                let stroke = std::mem::take(&mut *self.stroke.write());
                app().focused.set(self.sample_at(at));
                match (tool, app().active_class.get().map(Label::direct)) {
                    (Tool::Erase, _) => state::commit("Erase", |document| {
                        document.paint(id, &self.layer(&layout, &stroke, Label::direct(IGNORED)), Paint::Erase)
                    }),
                    (Tool::Brush, Some(label)) => state::commit("Brush", |document| {
                        document.paint(id, &self.layer(&layout, &stroke, label), Paint::Over)
                    }),
                    (Tool::Fill, Some(label)) => {
                        if let Some(seed) = self.sample_at(at) {
                            fill(seed, label);
                        }
                    }
                    (Tool::Brush | Tool::Fill, None) => notices::tell("Add a class first, to paint with."),
                    _ => {}
                }
            }
            Gesture::Abandon => self.stroke.write().clear(),
            Gesture::DoubleClick(_) => {}
        }
    }

    /// The arrows move a cursor from patch to patch, and Space uses the tool there.
    pub(super) fn on_key(self, event: &leptos::ev::KeyboardEvent) -> bool {
        let Some((_, layout)) = self.shown.get().filter(|(_, layout)| !layout.whole) else { return false };
        let cols = layout.grid.cols();
        let rows = layout.grid.rows();
        let step = pane::arrow(&event.key());
        let patch = self
            .cursor
            .get()
            .and_then(|[x, y]| layout.patch_at(x as f32, y as f32))
            .unwrap_or(rows / 2 * cols + cols / 2);
        let [x, y, width, height] =
            pen::area_of(layout.rect(step.map_or(patch, |step| pane::stepped(patch, step, cols, rows))));
        let at = [x + width / 2.0, y + height / 2.0];
        let is_space = event.key() == " ";
        if is_space || step.is_some() && event.shift_key() {
            self.on_gesture(Gesture::Press { at, adds: true, removes: event.alt_key() });
            self.on_gesture(Gesture::Release { at, is_click: true });
        }
        (is_space || step.is_some()).then(|| (self.cursor.set(Some(at)), self.pane.bring_into_view(at))).is_some()
    }

    pub(super) fn draw_tools(self, pen: &Pen, transform: Transform, layout: &Layout) {
        let tool = viewer().tool.get();
        let radius = f64::from(viewer().radius.get());
        let stroke = self.stroke.read();
        if matches!(tool, Tool::Brush | Tool::Erase) && !stroke.is_empty() && !layout.whole {
            let colour = app().active_class.get().filter(|_| tool == Tool::Brush).map_or([255; 3], app().palette());
            pen.begin_path();
            stroke
                .iter()
                .chain(stroke.last())
                .map(|&point| transform.to_screen(point))
                .for_each(|[x, y]| pen.line_to(x, y));
            pen.set_line_cap("round");
            pen.set_line_join("round");
            pen.set_global_alpha(0.7);
            pen.stroke_with(&css(colour), 2.0 * radius);
            pen.set_global_alpha(1.0);
        }
        if let Some(at) = self.cursor.get().filter(|_| tool != Tool::Pan && !layout.whole) {
            pen.circle(transform.to_screen(at), if tool == Tool::Fill { 3.0 } else { radius });
            pen.outline(1.0);
        }
        if let Some((library, sample)) = app().library.get().zip(app().hovered.get()).filter(|_| !layout.whole) {
            let [x, y, width, height] =
                transform.area(pen::area_of(layout.rect(library.sample_index.patch_ref(sample).patch as usize)));
            pen.frame([x, y, width, height]);
            pen.outline(2.0);
            pen.circle([x + width / 2.0, y + height / 2.0], width.max(height) + 14.0);
            pen.outline(2.0);
        }
    }
}

/// Fills by texture, which is a judgement of the features, so the result is a label by cluster.
fn fill(seed: u32, label: Label) {
    activity::start("Filling", async move |_| {
        let library = library::ready()?;
        let mut attachments = Attachments::default();
        let PatchRef { image, patch } = library.sample_index.patch_ref(seed);
        let job = Flood {
            store: library.store_of(&[image as usize], &mut attachments),
            seed: PatchRef { image: 0, patch },
            tolerance: viewer().tolerance.get_untracked(),
        };
        let (reached, _) = pool::run(job, attachments, None).await?;
        let label = Label { origin: if label.class == IGNORED { Origin::Direct } else { Origin::Answer }, ..label };
        let layer =
            Layer::from_patches(&library.sample_index.layouts[image as usize], |patch| reached[patch].then_some(label));
        state::commit("Fill", |document| {
            document
                .paint(library.ids[image as usize], &layer, Paint::Over)
                .filter(|_| label.class == IGNORED || document.class(label.class).is_some())
        });
        Ok(())
    });
}
