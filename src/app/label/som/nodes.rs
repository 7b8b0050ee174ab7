//! What each node of the SOM shows.

use super::Shown;
use crate::draw::lattice::Drawing;
use crate::draw::pen::ramp;
use crate::label::colouring::Shade;
use crate::label::map_panel::{SomView, map_panel};
use crate::state::app;
use crate::widgets::{css, grouped, ink_on};
use leptos::prelude::*;
use std::collections::HashMap;
use textonic::jobs::mapping::SomLayout;
use textonic::labels::ClassId;

/// The commonest shade among a node's samples, or on a scale their mean.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Tally {
    pub(super) shade: Option<Shade>,
    /// The shares of all its samples that have that shade, and of those with any shade that have another.
    coverage: f32,
    dissent: f32,
}

pub(super) fn tally(shown: &Shown) -> Vec<Tally> {
    let is_mixed_view = map_panel().som_view.get() == SomView::Mixed;
    let colouring = if is_mixed_view { crate::label::colouring::Colouring::Class } else { map_panel().colouring.get() };
    let shades = colouring.shades(&shown.samples);
    let of_node = |members: &Vec<u32>| {
        let mut counts = HashMap::new();
        let mut shaded = 0;
        let mut sum = 0;
        for run in members.chunk_by(|&a, &b| shades[a as usize] == shades[b as usize]) {
            let Some(Shade { value, is_faint }) = shades[run[0] as usize] else { continue };
            shaded = shaded + run.len();
            sum = sum + run.len() * usize::from(value);
            // A scale is one shade, and a suggestion that agrees with a label does not mix a node.
            let key = (if colouring.is_a_scale() { 0 } else { value }, is_faint && !is_mixed_view);
            *counts.entry(key).or_insert(0) += run.len();
        }
        let rank =
            |&(key @ (_, is_faint), count): &((u16, bool), usize)| (!is_faint && 4 * count > members.len(), count, key);
        let ((value, is_faint), count) = counts.into_iter().max_by_key(rank)?;
        let value = if colouring.is_a_scale() { (sum / shaded) as u16 } else { value };
        Some(Tally {
            shade: Some(Shade { value, is_faint }),
            coverage: count as f32 / members.len() as f32,
            dissent: 1.0 - count as f32 / shaded as f32,
        })
    };
    shown.layout.members.iter().map(|members| of_node(members).unwrap_or_default()).collect()
}

pub(super) fn draw_nodes(drawing: &Drawing, shown: &Shown, tallies: &[Tally], painting: Option<Vec<Option<ClassId>>>) {
    let view = map_panel().som_view.get();
    let colouring = map_panel().colouring.get();
    let pen = drawing.pen;
    let layout = &shown.layout;
    let palette = colouring.palette();
    let empty = pen.theme("--well");
    let painting =
        painting.filter(|_| colouring == crate::label::colouring::Colouring::Class && view != SomView::Mixed);
    let tally = |node: usize| match &painting {
        Some(painting) => {
            Tally { shade: painting[node].map(|value| Shade { value, is_faint: false }), coverage: 1.0, dissent: 0.0 }
        }
        None => tallies[node],
    };
    if let (SomView::Pictures, Some(library)) = (view, app().library.get()) {
        drawing.pictures(&library, layout, &shown.samples);
    }
    let most_hits = layout.members.iter().map(Vec::len).max().unwrap_or(1) as f32;
    let highest = layout.u_matrix.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    for node in drawing.visible() {
        let Tally { shade, coverage, dissent } = tally(node);
        let hits = layout.members[node].len();
        let colour = shade.map(|shade| palette(shade.value));
        let strength =
            shade.map_or(0.0, |shade| if shade.is_faint { 0.5 } else { 1.0 }) * f64::from(0.25 + 0.75 * coverage);
        let (fill, opacity) = match view {
            SomView::Pictures => (colour, 0.45 * strength),
            SomView::Colours => (colour, strength),
            SomView::Hits => ((hits > 0).then(|| ramp((hits as f32 / most_hits).sqrt())), 1.0),
            SomView::Distances => (Some(ramp(layout.u_matrix[node] / highest)), 1.0),
            SomView::Mixed => (shade.map(|_| ramp(if dissent > 0.0 { 0.4 + 1.2 * dissent } else { 0.0 })), 1.0),
        };
        if view != SomView::Pictures {
            drawing.fill(node, &empty, 1.0);
        }
        if let Some(fill) = fill {
            drawing.fill(node, &css(fill), opacity);
        }
        let [x, y] = drawing.centre(node);
        if let (SomView::Hits, Some(fill), true) = (view, fill, drawing.pitch() >= 26.0) {
            pen.text(&grouped(hits), [x, y], (drawing.pitch() / 4.0).clamp(8.0, 14.0), ink_on(fill));
        }
        // The class's number, so that colour is never the only cue.
        let is_numbered = colouring.is_of_classes()
            && matches!(view, SomView::Pictures | SomView::Colours)
            && drawing.pitch() >= 28.0
            && coverage >= 0.25;
        if let Some((shade, colour)) = shade.zip(colour).filter(|_| is_numbered) {
            let number = app()
                .classes
                .read()
                .iter()
                .position(|class| class.id == shade.value)
                .map_or("×".into(), |index| (index + 1).to_string());
            let corner = [x, y].map(|at| at - drawing.pitch() * 0.22);
            let radius = (drawing.pitch() / 7.0).clamp(6.0, 10.0);
            pen.circle(corner, radius);
            pen.fill_with(&if shade.is_faint { "#fff".into() } else { css(colour) }, 1.0);
            pen.stroke_with(&css(colour), 1.5);
            pen.text(&number, corner, 1.35 * radius, if shade.is_faint { "#000" } else { ink_on(colour) });
        }
    }
    if colouring.is_of_classes() && matches!(view, SomView::Pictures | SomView::Colours) {
        let class = |node: usize| {
            Some(tally(node)).filter(|tally| tally.coverage >= 0.25).and_then(|tally| Some(tally.shade?.value))
        };
        drawing.trace_borders(|node, other| {
            other.is_some_and(|other| other > node && class(node).zip(class(other)).is_some_and(|(a, b)| a != b))
        });
        pen.stroke_with(&pen.theme("--ink"), 2.0);
    }
}

/// Dims the nodes outside the selection, and outlines those wholly in it. One partly in it gets a dot by its share.
pub fn draw_selection(drawing: &Drawing, shares: &[f32]) {
    if shares.iter().all(|&share| share == 0.0) {
        return;
    }
    let veil = drawing.pen.theme("--panel");
    for node in drawing.visible().filter(|&node| shares[node] < 0.9) {
        drawing.fill(node, &veil, if shares[node] > 0.0 { 0.1 } else { 0.38 });
        if shares[node] > 0.0 {
            drawing.pen.circle(drawing.centre(node), drawing.pitch() * (0.05 + 0.3 * f64::from(shares[node]).sqrt()));
            drawing.pen.outline(2.0);
        }
    }
    drawing.trace_borders(|node, other| shares[node] >= 0.9 && other.is_none_or(|other| shares[other] < 0.9));
    drawing.pen.stroke_with(&veil, 6.0);
    drawing.pen.stroke_with(&drawing.pen.theme("--accent"), 3.5);
}

pub fn selected_shares(layout: &SomLayout, samples: &[u32]) -> Vec<f32> {
    let selection = app().selection.read();
    let share = |members: &Vec<u32>| {
        members.iter().filter(|&&index| selection.has(samples[index as usize])).count() as f32
            / members.len().max(1) as f32
    };
    if selection.count == 0 { vec![0.0; layout.members.len()] } else { layout.members.iter().map(share).collect() }
}
