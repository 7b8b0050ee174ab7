//! The colours, numbers and borders on the SOM's nodes.

use super::tally::{MIN_COVERAGE, Tally};
use crate::draw::lattice::LatticePen;
use crate::draw::pen::ramp;
use crate::label::state::SomView;
use crate::parts::colouring::{self, Shade};
use crate::platform::words::grouped;
use crate::project::OpenProject;
use crate::stages::sample_set::SomMap;
use crate::widgets::{css, text_colour_on};
use leptos::prelude::*;
use textonic::labels::Class;

/// A smaller node, in pixels, has no room for its count or its class's number.
const MIN_PITCH_FOR_COUNT: f64 = 26.0;
const MIN_PITCH_FOR_NUMBER: f64 = 28.0;
/// The strongest tint that leaves a picture's texture to be seen.
const PICTURE_TINT: f64 = 0.45;

pub struct NodePainter<'a> {
    nodes: &'a LatticePen<'a>,
    som: &'a SomMap,
    tallies: &'a [Tally],
    view: SomView,
    palette: Box<dyn Fn(u16) -> [u8; 3]>,
    /// The project's, if the shades are classes.
    classes: Option<Vec<Class>>,
}

impl<'a> NodePainter<'a> {
    pub fn new(
        project: OpenProject,
        nodes: &'a LatticePen,
        som: &'a SomMap,
        tallies: &'a [Tally],
        view: SomView,
    ) -> Self {
        let colouring = project.view.colouring.get();
        let classes = colouring.is_of_classes().then(|| project.document.classes.get());
        Self { nodes, som, tallies, view, palette: colouring::palette(project, colouring), classes }
    }

    pub fn draw(&self) {
        if self.view != SomView::Pictures {
            let empty = self.nodes.pen.theme("--well");
            for node in self.nodes.visible() {
                self.nodes.fill(node, &empty, 1.0);
            }
        }
        match self.view {
            SomView::Pictures => self.draw_shades(PICTURE_TINT),
            SomView::Colours => self.draw_shades(1.0),
            SomView::Hits => self.draw_hits(),
            SomView::UMatrix => self.draw_u_matrix(),
            SomView::Mixed => self.draw_dissent(),
        }
    }

    fn draw_shades(&self, max_opacity: f64) {
        for node in self.nodes.visible() {
            let Tally { shade: Some(shade), coverage, .. } = self.tallies[node] else { continue };
            let strength = if shade.is_faint { 0.5 } else { 1.0 } * f64::from(0.25 + 0.75 * coverage);
            self.nodes.fill(node, &css((self.palette)(shade.value)), max_opacity * strength);
            if let Some(classes) = &self.classes
                && coverage >= MIN_COVERAGE
                && self.nodes.pitch() >= MIN_PITCH_FOR_NUMBER
            {
                self.draw_number(node, shade, classes);
            }
        }
        if self.classes.is_some() {
            self.draw_class_borders();
        }
    }

    /// The class's number, so that colour is never the only cue.
    fn draw_number(&self, node: usize, shade: Shade, classes: &[Class]) {
        let pen = self.nodes.pen;
        let place = classes.iter().position(|class| class.id == shade.value);
        let number = place.map_or("×".into(), |place| (place + 1).to_string());
        let colour = (self.palette)(shade.value);
        let background = if shade.is_faint { [u8::MAX; 3] } else { colour };
        let corner = self.nodes.centre(node).map(|at| at - 0.22 * self.nodes.pitch());
        let radius = (self.nodes.pitch() / 7.0).clamp(6.0, 10.0);
        pen.circle(corner, radius);
        pen.fill_with(&css(background), 1.0);
        pen.stroke_with(&css(colour), 1.5);
        pen.text(&number, corner, 1.35 * radius, text_colour_on(background));
    }

    fn draw_class_borders(&self) {
        let class_of = |node: usize| {
            let tally = self.tallies[node];
            tally.shade.filter(|_| tally.coverage >= MIN_COVERAGE).map(|shade| shade.value)
        };
        let differ = |a: usize, b: usize| class_of(a).zip(class_of(b)).is_some_and(|(a, b)| a != b);
        self.nodes.trace_borders(|node, other| other.is_some_and(|other| other > node && differ(node, other)));
        self.nodes.pen.stroke_with(&self.nodes.pen.theme("--ink"), 2.0);
    }

    fn draw_hits(&self) {
        let members = &self.som.layout.members;
        let max_hits = members.iter().map(Vec::len).max().unwrap_or(1);
        for node in self.nodes.visible().filter(|&node| !members[node].is_empty()) {
            let hits = members[node].len();
            let colour = ramp((hits as f32 / max_hits as f32).sqrt());
            self.nodes.fill(node, &css(colour), 1.0);
            if self.nodes.pitch() >= MIN_PITCH_FOR_COUNT {
                let size = (self.nodes.pitch() / 4.0).clamp(8.0, 14.0);
                self.nodes.pen.text(&grouped(hits), self.nodes.centre(node), size, text_colour_on(colour));
            }
        }
    }

    fn draw_u_matrix(&self) {
        let heights = &self.som.layout.u_matrix;
        let highest = heights.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        for node in self.nodes.visible() {
            self.nodes.fill(node, &css(ramp(heights[node] / highest)), 1.0);
        }
    }

    fn draw_dissent(&self) {
        for node in self.nodes.visible().filter(|&node| self.tallies[node].shade.is_some()) {
            let dissent = self.tallies[node].dissent;
            // One stray label already stands out from none, and an even split is at the top of the scale.
            let level = if dissent > 0.0 { 0.4 + 1.2 * dissent } else { 0.0 };
            self.nodes.fill(node, &css(ramp(level)), 1.0);
        }
    }
}
