//! The Isomap on its canvas: points that turn into pictures as one zooms in.

use super::state::{LabelTab, MapTool, use_tab};
use crate::actions::navigation;
use crate::draw::callouts::{self, Callout};
use crate::draw::geometry::{Point, Transform};
use crate::draw::lasso::Lasso;
use crate::draw::pane::{Combine, Controls, Gesture, Pane};
use crate::draw::pen::{Pen, Scaling};
use crate::draw::scatter::{self, Scatter, Stretched};
use crate::draw::sprite::Rgba;
use crate::parts::maps::{FADED, point_colours};
use crate::platform::reactive::effect;
use crate::platform::words::counted;
use crate::project::{OpenProject, use_project};
use crate::stages::sample_set::IsomapEmbedding;
use crate::widgets::css;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use std::time::Duration;
use textonic::learn::confusion::percent;

const PICTURE_PIXELS: f64 = 52.0;
/// Room for a picture on a point at the very edge.
const PADDING: f64 = 34.0;
/// How near the pointer must be to a point, in pixels.
const REACH_PIXELS: f64 = 12.0;
/// With no more points in view than this, those under a picture are drawn over it.
const MAX_POINTS_OVER_PICTURES: usize = 3000;
/// New pictures are fetched once the map has not moved for this long.
const REST: Duration = Duration::from_millis(120);

pub fn summary() -> AnyView {
    let project = use_project();
    let words = Memo::new(move |_| {
        let IsomapEmbedding { isomap, samples } = &*project.maps.isomap.get()?;
        let is_draft = project.maps.top.get().is_some_and(|set| set.samples.len() > samples.len());
        let is_joined = project.document.settings.read().map.isomap.join;
        let remark = match isomap.components.len() {
            _ if is_draft => " A rough map of a sample, while the full one is made.".into(),
            0 | 1 => String::new(),
            count if is_joined => format!(" {count} separate groups, joined by their shortest links."),
            count => format!(" {count} separate groups, each laid out by itself."),
        };
        let residual = percent(Some(isomap.residual_variance));
        Some(format!("{}, residual variance {residual}.{remark}", counted(samples.len(), "point")))
    });
    view! { <p class="legend">{words}</p> }.into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let shown = project.maps.isomap;
    let points = move || shown.get().map(|shown| shown.isomap.points.clone()).unwrap_or_default();
    let (pane, stretched) = Stretched::in_pane(PADDING, points);
    let canvas = IsomapCanvas {
        project,
        tab: use_tab(),
        pane,
        stretched,
        colours: Memo::new(move |_| {
            shown.get().map(|shown| point_colours(project, &shown.samples)).unwrap_or_default()
        }),
        rested_at: resting_transform(pane),
        scatter: Scatter::default(),
        pictures: StoredValue::default(),
        lasso_path: RwSignal::default(),
        is_adding: StoredValue::new(true),
    };
    pane.draw(move |pen, transform| canvas.draw(pen, transform));
    pane.view("map", "Isomap. Arrows pan, plus and minus zoom, Space selects what is in view.", canvas)
}

/// Where the pane last came to rest.
fn resting_transform(pane: Pane) -> ReadSignal<Option<Transform>> {
    let (rested_at, set_rested_at) = signal(None);
    effect(move || {
        let now = pane.transform();
        if let Ok(timer) = set_timeout_with_handle(move || set_rested_at.set(Some(now)), REST) {
            on_cleanup(move || timer.clear());
        }
    });
    rested_at
}

/// Dots shrink as there are more of them, so that they cover about the same area.
fn dot_diameter(points: usize, zoom: f64) -> f64 {
    (220.0 * (zoom / points as f64).sqrt()).clamp(2.0, 7.0)
}

/// Pictures close up as the points thin out, so that they never hide the shape of the map.
fn picture_spacing(points_in_view: usize, zoom: f64) -> f64 {
    let in_pictures = match points_in_view {
        _ if zoom < 1.5 => 2.2,
        0..=1500 => 1.1,
        1501..=20_000 => 1.6,
        _ => 2.2,
    };
    in_pictures * PICTURE_PIXELS
}

#[derive(Clone, Copy)]
struct IsomapCanvas {
    project: OpenProject,
    tab: LabelTab,
    pane: Pane,
    stretched: Memo<Stretched>,
    colours: Memo<Vec<Rgba>>,
    rested_at: ReadSignal<Option<Transform>>,
    scatter: Scatter,
    /// As they were last drawn.
    pictures: StoredValue<Vec<Callout>>,
    lasso_path: RwSignal<Vec<Point>>,
    /// Whether the gesture in progress selects or deselects.
    is_adding: StoredValue<bool>,
}

impl IsomapCanvas {
    fn draw(&self, pen: &Pen, transform: Transform) {
        let Some(shown) = self.project.maps.isomap.get() else { return };
        let points = &self.stretched.read().points;
        let zoom = self.pane.zoom.get();
        let diameter = dot_diameter(points.len(), zoom);
        let in_view = self.scatter.draw(pen, transform, points, &self.colours.read(), diameter);
        let spacing = picture_spacing(in_view, zoom);
        self.pictures.set_value(callouts::spread_out(pen, transform, points, PICTURE_PIXELS, spacing));
        self.draw_pictures(pen, transform, &shown, zoom == 1.0 || self.rested_at.get() == Some(transform));
        if in_view <= MAX_POINTS_OVER_PICTURES {
            self.draw_covered_points(pen, transform, points, diameter);
        }
        if let Some(index) = self.project.hovered.get().and_then(|sample| shown.samples.binary_search(&sample).ok()) {
            pen.circle(transform.to_screen(points[index].map(f64::from)), 6.0);
            pen.outline(2.0);
        }
        Lasso::draw(pen, transform, &self.lasso_path.read());
    }

    /// While the map moves, only the pictures at hand are drawn.
    fn draw_pictures(&self, pen: &Pen, transform: Transform, shown: &IsomapEmbedding, is_resting: bool) {
        let Some(library) = self.project.library.shown() else { return };
        let tiles = self.project.tiles;
        let colours = self.colours.read();
        let is_lassoing = self.lasso_path.read().len() > 1;
        for &Callout { index, area } in self.pictures.read_value().iter() {
            let crop = library.crop(shown.samples[index]);
            let tile = if is_resting { tiles.tile(crop) } else { tiles.tile_at_hand(crop) };
            let Some(tile) = tile else { continue };
            let [red, green, blue, alpha] = colours[index];
            let frame = area.grown(2.0);
            // A lasso takes points, so while one is drawn they show through.
            pen.set_global_alpha(if alpha == FADED || is_lassoing { 0.35 } else { 1.0 });
            pen.line([area.centre(), transform.to_screen(self.stretched.read().points[index].map(f64::from))]);
            pen.stroke_with(&css([red, green, blue]), 1.0);
            pen.set_fill_style_str(&css([red, green, blue]));
            pen.fill_rect(frame.x, frame.y, frame.width, frame.height);
            pen.picture(&tile, area, Scaling::Smooth);
        }
        pen.set_global_alpha(1.0);
    }

    fn draw_covered_points(&self, pen: &Pen, transform: Transform, points: &[[f32; 2]], diameter: f64) {
        let pictures = self.pictures.read_value();
        let canvas = pen.area();
        for (point, &[red, green, blue, _]) in points.iter().zip(self.colours.read().iter()) {
            let at = transform.to_screen(point.map(f64::from));
            if canvas.contains(at) && pictures.iter().any(|picture| picture.area.contains(at)) {
                pen.circle(at, diameter / 2.0);
                pen.fill_with(&css([red, green, blue]), 1.0);
                pen.stroke_with("#fff", 1.0);
            }
        }
    }

    /// The sample whose picture is there, or else whose point is near.
    fn sample_at(&self, at: Point) -> Option<u32> {
        let shown = self.project.maps.isomap.get()?;
        let transform = self.pane.transform();
        let on_canvas = transform.to_screen(at);
        let index = match self.pictures.read_value().iter().find(|picture| picture.area.contains(on_canvas)) {
            Some(picture) => picture.index,
            None => scatter::nearest(&self.stretched.read().points, at, REACH_PIXELS / transform.scale)?,
        };
        shown.samples.get(index).copied()
    }

    fn mark(&self, samples: impl IntoIterator<Item = u32>) {
        let Some(set) = self.project.maps.top.get() else { return };
        self.project.selection.update(|selection| {
            selection.origin = set.origin;
            selection.mark(samples, self.is_adding.get_value());
        });
    }

    fn mark_where(&self, is_inside: impl Fn(Point) -> bool) {
        let Some(shown) = self.project.maps.isomap.get() else { return };
        let points = &self.stretched.read().points;
        let inside = shown.samples.iter().zip(points).filter(|(_, point)| is_inside(point.map(f64::from)));
        self.mark(inside.map(|(&sample, _)| sample));
        navigation::reveal_selection(self.project);
    }
}

impl Controls for IsomapCanvas {
    fn is_panning(&self) -> bool {
        self.tab.map_tool.get() == MapTool::Pan
    }

    fn on_gesture(&self, gesture: Gesture) {
        let project = self.project;
        match gesture {
            Gesture::Hover(at) => {
                let sample = at.and_then(|at| self.sample_at(at));
                if sample != project.hovered.get() {
                    project.hovered.set(sample);
                }
            }
            Gesture::Press { at, combine } => {
                self.is_adding.set_value(combine != Combine::Remove);
                self.lasso_path.set(vec![at]);
                project.hovered.clear();
                if combine == Combine::Replace {
                    project.selection.clear();
                }
            }
            Gesture::Drag(at) => self.lasso_path.write().push(at),
            Gesture::Release { at, is_click } => {
                let lasso = Lasso::new(&std::mem::take(&mut *self.lasso_path.write()));
                if !is_click {
                    self.mark_where(|point| lasso.contains(point));
                } else if let Some(sample) = self.sample_at(at) {
                    self.mark([sample]);
                    navigation::focus(project, sample);
                }
            }
            Gesture::Abandon => self.lasso_path.write().clear(),
            Gesture::DoubleClick(_) => {}
        }
    }

    fn on_key(&self, event: &KeyboardEvent) -> bool {
        if event.key() != " " {
            return false;
        }
        self.is_adding.set_value(true);
        self.project.selection.clear();
        self.mark_where(self.pane.in_view());
        true
    }
}
