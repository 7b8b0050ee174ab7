//! The Isomap on its canvas: points that turn into pictures as one zooms in.

use super::map_panel::{Tool, map_panel};
use crate::actions;
use crate::draw::lasso::Lasso;
use crate::draw::pane::{Gesture, Pane, Transform};
use crate::draw::pen::{Area, Pen, Point, rgba};
use crate::draw::{scatter, tiles};
use crate::pipeline::maps::{self, Unfolded};
use crate::state::{Selection, app};
use crate::widgets::{counted, css};
use leptos::prelude::*;
use std::sync::Arc;
use std::time::Duration;
use textonic::learn::confusion::percent;

const PICTURE_SIDE: f64 = 52.0;
const UNCOLOURED: [u8; 3] = [128, 134, 146];

fn unfolded() -> Memo<Option<Arc<Unfolded>>> {
    fn address(map: &Option<Arc<Unfolded>>) -> Option<*const Unfolded> {
        map.as_ref().map(Arc::as_ptr)
    }
    Memo::new_with_compare(
        |_| maps::top().and_then(|level| Some(level.isomap?.1)),
        |old, new| old.map(address) != new.map(address),
    )
}

pub fn summary() -> AnyView {
    let shown = unfolded();
    let words = move || {
        let Unfolded { samples, map } = &*shown.get()?;
        let parts = match (map.components.len(), app().settings.read().map.isomap.join) {
            _ if maps::top().is_some_and(|level| level.samples.len() > samples.len()) => {
                " A rough map of a sample, while the full one is made.".into()
            }
            (0 | 1, _) => String::new(),
            (count, true) => format!(" {count} separate groups, joined by their shortest links."),
            (count, false) => format!(" {count} separate groups, each laid out by itself."),
        };
        Some(format!(
            "{}, residual variance {}.{parts}",
            counted(samples.len(), "point"),
            percent(Some(map.residual_variance))
        ))
    };
    view! { <p class="legend">{words}</p> }.into_any()
}

/// The colour of each point. With a selection, the others fade.
pub fn colours(samples: &[u32]) -> Vec<[u8; 4]> {
    let colouring = map_panel().colouring.get();
    let selection = app().selection.read();
    let palette = colouring.palette();
    let colour = |(&sample, shade): (&u32, Option<super::colouring::Shade>)| match (shade, selection.has(sample)) {
        (None, true) => [255, 72, 112, 255],
        (_, false) if selection.count > 0 => rgba(shade.map_or(UNCOLOURED, |shade| palette(shade.value)), 70),
        (Some(shade), _) => rgba(palette(shade.value), if shade.is_faint { 150 } else { 255 }),
        (None, false) => rgba(UNCOLOURED, 190),
    };
    samples.iter().zip(colouring.shades(samples)).map(colour).collect()
}

/// `is_resting` allows new pictures to be fetched; while the map moves, only those at hand are drawn.
fn draw_pictures(pen: &Pen, shown: &Unfolded, pictures: &[(usize, Area)], colours: &[[u8; 4]], is_resting: bool) {
    let Some(library) = app().library.get() else { return };
    for &(index, area) in pictures {
        let window = library.window(shown.samples[index]);
        if let Some(tile) = if is_resting { tiles::tile(window) } else { tiles::tile_at_hand(window) } {
            let [red, green, blue, alpha] = colours[index];
            pen.set_global_alpha(if alpha < 100 { 0.35 } else { 1.0 });
            pen.set_fill_style_str(&css([red, green, blue]));
            pen.fill_rect(area[0] - 2.0, area[1] - 2.0, area[2] + 4.0, area[3] + 4.0);
            pen.picture(&tile, area, true);
        }
    }
    pen.set_global_alpha(1.0);
}

pub fn view() -> AnyView {
    let shown = unfolded();
    let colours = Memo::new(move |_| shown.read().as_ref().map(|shown| colours(&shown.samples)).unwrap_or_default());
    let pane = Pane::new(34.0, move || {
        shown.read().as_ref().map_or([0.0, 0.0, 1.0, 1.0], |shown| scatter::bounds(&shown.map.points))
    });
    let path = RwSignal::new(Vec::<Point>::new());
    let pictures = StoredValue::new(Vec::<(usize, Area)>::new());
    let adding = StoredValue::new(true);
    let rested = RwSignal::new(None::<Transform>);
    let timer = StoredValue::new(None::<TimeoutHandle>);
    crate::widgets::effect(move || {
        let now = pane.transform();
        if let Some(timer) = &timer.get_value() {
            timer.clear();
        }
        timer.set_value(
            set_timeout_with_handle(
                move || {
                    rested.try_set(Some(now));
                },
                Duration::from_millis(120),
            )
            .ok(),
        );
    });
    pane.draw(move |pen, transform| {
        let (Some(shown), colours) = (shown.get(), colours.read()) else { return };
        let points = &shown.map.points;
        let zoom = pane.zoom.get();
        let diameter = (220.0 * zoom.sqrt() / (points.len() as f64).sqrt()).clamp(2.0, 7.0);
        let visible = scatter::draw(pen, transform, points, &colours, diameter, |index| colours[index][3] == 255);
        // Pictures close up as the points thin out, so that they never hide the shape of the map.
        let spacing = PICTURE_SIDE
            * if zoom < 1.5 || visible > 20_000 {
                2.2
            } else if visible > 1500 {
                1.6
            } else {
                1.1
            };
        pictures.set_value(scatter::spread_out(pen, transform, points, PICTURE_SIDE, spacing));
        draw_pictures(pen, &shown, &pictures.read_value(), &colours, zoom == 1.0 || rested.get() == Some(transform));
        if let Some(index) = app().hovered.get().and_then(|sample| shown.samples.binary_search(&sample).ok()) {
            pen.circle(transform.to_screen(points[index].map(f64::from)), 6.0);
            pen.outline(2.0);
        }
        Lasso::draw(pen, transform, &path.read());
    });
    let sample_at = move |at: Point| {
        let shown = shown.get_untracked()?;
        let transform = untrack(|| pane.transform());
        let [x, y] = transform.to_screen(at);
        let pictured = pictures
            .read_value()
            .iter()
            .find(|(_, area)| (area[0]..area[0] + area[2]).contains(&x) && (area[1]..area[1] + area[3]).contains(&y))
            .map(|(index, _)| *index);
        shown
            .samples
            .get(pictured.or_else(|| scatter::nearest(&shown.map.points, at, 12.0 / transform.scale))?)
            .copied()
    };
    let select = move |is_inside: &dyn Fn(Point) -> bool, clicked: Option<u32>| {
        let (Some(shown), Some(level)) = (shown.get_untracked(), untrack(maps::top)) else { return };
        let inside = shown
            .samples
            .iter()
            .zip(&shown.map.points)
            .filter(|(_, point)| is_inside(point.map(f64::from)))
            .map(|(&sample, _)| sample);
        app().selection.update(|selection| {
            selection.origin = level.origin;
            selection.mark(inside.chain(clicked), adding.get_value());
        });
        clicked.map_or_else(actions::reveal_selection, actions::focus);
    };
    let on_gesture = move |gesture| match gesture {
        Gesture::Hover(at) => {
            if let Some(now) = Some(at.and_then(sample_at)).filter(|now| *now != app().hovered.get_untracked()) {
                app().hovered.set(now);
            }
        }
        Gesture::Press { at, adds, removes } => {
            adding.set_value(!removes);
            path.set(vec![at]);
            app().hovered.set(None);
            if !adds && !removes {
                app().selection.set(Selection::default());
            }
        }
        Gesture::Drag(at) => path.write().push(at),
        Gesture::Release { at, is_click } => {
            let lasso = Lasso::new(&std::mem::take(&mut *path.write()));
            select(&|point| !is_click && lasso.holds(point), sample_at(at).filter(|_| is_click));
        }
        Gesture::Abandon => path.write().clear(),
        Gesture::DoubleClick(_) => {}
    };
    let on_key = move |event: &leptos::ev::KeyboardEvent| {
        (event.key() == " ")
            .then(|| (adding.set_value(true), app().selection.set(Selection::default()), select(&pane.in_view(), None)))
            .is_some()
    };
    let label = "Isomap. Arrows pan, plus and minus zoom, Space selects what is in view.";
    pane.view((label, "map"), || map_panel().tool.get() == Tool::Pan, on_gesture, on_key)
}
