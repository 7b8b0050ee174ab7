//! A SOM's nodes as squares or hexagons. Neighbours lie one unit apart.

use super::geometry::{Area, Point, Transform, between, distance};
use super::pen::{Pen, Scaling};
use itertools::Itertools;
use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use textonic::maps::{Lattice, Topology};
use web_sys::ImageBitmap;

/// From a hexagon's centre to its corners: one over the root of three.
const HEXAGON_RADIUS: f64 = 0.577_35;
/// A drag is looked at this often for each node's width, so that it skips none, and no more than so often in all.
const STEPS_PER_NODE: f64 = 4.0;
const MAX_STEPS: f64 = 400.0;
/// In a smaller node no texture can be made out.
const MIN_PICTURE_PIXELS: f64 = 14.0;
/// A node with at least this share of its samples selected is shown as wholly selected.
const WHOLLY_SELECTED: f32 = 0.9;

pub fn centre(lattice: Lattice, node: usize) -> Point {
    lattice.position(node).map(f64::from)
}

pub fn bounds(lattice: Lattice) -> Area {
    let width = lattice.width as f64;
    let last_row = centre(lattice, lattice.nodes() - 1)[1];
    match lattice.topology {
        Topology::Square => Area { x: -0.5, y: -0.5, width, height: last_row + 1.0 },
        Topology::Hexagonal => {
            Area { x: -0.5, y: -HEXAGON_RADIUS, width: width + 0.5, height: last_row + 2.0 * HEXAGON_RADIUS }
        }
    }
}

fn corner_radius(lattice: Lattice) -> f64 {
    match lattice.topology {
        Topology::Square => FRAC_1_SQRT_2,
        Topology::Hexagonal => HEXAGON_RADIUS,
    }
}

pub fn node_at(lattice: Lattice, point: Point) -> Option<usize> {
    let away = |node: usize| distance(centre(lattice, node), point);
    let nearest = (0..lattice.nodes()).min_by(|&a, &b| away(a).total_cmp(&away(b)))?;
    (away(nearest) <= corner_radius(lattice)).then_some(nearest)
}

/// The nodes that a pointer passes between two of its positions.
pub fn nodes_along(lattice: Lattice, from: Point, to: Point) -> impl Iterator<Item = usize> {
    let steps = (STEPS_PER_NODE * distance(from, to)).ceil().clamp(1.0, MAX_STEPS);
    (1..=steps as usize).filter_map(move |step| node_at(lattice, between(from, to, step as f64 / steps)))
}

/// A lattice in place on a canvas.
pub struct LatticePen<'a> {
    pub pen: &'a Pen,
    pub lattice: Lattice,
    pub transform: Transform,
}

impl LatticePen<'_> {
    /// The distance between neighbours, in pixels.
    pub fn pitch(&self) -> f64 {
        self.transform.scale
    }

    pub fn centre(&self, node: usize) -> Point {
        self.transform.to_screen(centre(self.lattice, node))
    }

    pub fn visible(&self) -> impl Iterator<Item = usize> {
        let near_canvas = self.pen.area().grown(self.pitch());
        (0..self.lattice.nodes()).filter(move |&node| near_canvas.contains(self.centre(node)))
    }

    fn corners(&self, node: usize, inset: f64) -> Vec<Point> {
        let sides = if self.lattice.topology == Topology::Square { 4 } else { 6 };
        let [x, y] = self.centre(node);
        let radius = corner_radius(self.lattice) * (self.pitch() - 2.0 * inset).max(1.0);
        let angles = (0..sides).map(|side| TAU * (f64::from(side) + 0.5) / f64::from(sides));
        angles.map(|angle| [x + radius * angle.cos(), y + radius * angle.sin()]).collect()
    }

    /// Starts a path around the node, `inset` pixels inside its border.
    pub fn trace(&self, node: usize, inset: f64) {
        self.pen.polygon(self.corners(node, inset));
    }

    pub fn fill(&self, node: usize, colour: &str, opacity: f64) {
        self.trace(node, self.gap());
        self.pen.fill_with(colour, opacity);
    }

    /// The pixels left free inside each node's border.
    fn gap(&self) -> f64 {
        (self.pitch() / 40.0).min(1.5)
    }

    /// Fills each node with its picture, if it has one.
    pub fn pictures(&self, picture_of: impl Fn(usize) -> Option<ImageBitmap>) {
        let empty = self.pen.theme("--well");
        let is_hexagonal = self.lattice.topology == Topology::Hexagonal;
        let side = if is_hexagonal { 2.0 * HEXAGON_RADIUS * self.pitch() } else { self.pitch() - 2.0 * self.gap() };
        for node in self.visible() {
            let picture = if self.pitch() >= MIN_PICTURE_PIXELS { picture_of(node) } else { None };
            let Some(picture) = picture else {
                self.fill(node, &empty, 1.0);
                continue;
            };
            self.pen.save();
            if is_hexagonal {
                self.trace(node, self.gap());
                self.pen.clip();
            }
            self.pen.picture(&picture, Area::square_around(self.centre(node), side), Scaling::Smooth);
            self.pen.restore();
        }
    }

    /// Starts a path along every side that `divides` the node on it from the one beyond, which is `None` off the map.
    pub fn trace_borders(&self, divides: impl Fn(usize, Option<usize>) -> bool) {
        self.pen.begin_path();
        self.pen.set_line_cap("round");
        for node in self.visible() {
            let own = self.centre(node);
            for (a, b) in self.corners(node, 0.0).into_iter().circular_tuple_windows() {
                // The neighbour's centre is the mirror image of this node's in the side that they share.
                let mirrored = [0, 1].map(|axis| a[axis] + b[axis] - own[axis]);
                let is_there = |other: &usize| distance(self.centre(*other), mirrored) < self.pitch() / 4.0;
                if divides(node, self.lattice.neighbours(node).find(is_there)) {
                    self.pen.move_to(a[0], a[1]);
                    self.pen.line_to(b[0], b[1]);
                }
            }
        }
    }

    /// Dims the nodes outside the selection, and outlines those wholly in it. One partly in it gets a dot by its share.
    pub fn selection(&self, shares: &[f32]) {
        if shares.iter().all(|&share| share == 0.0) {
            return;
        }
        let is_selected = |node: usize| shares[node] >= WHOLLY_SELECTED;
        let veil = self.pen.theme("--panel");
        for node in self.visible().filter(|&node| !is_selected(node)) {
            if shares[node] > 0.0 {
                self.fill(node, &veil, 0.1);
                self.pen.circle(self.centre(node), self.pitch() * (0.05 + 0.3 * f64::from(shares[node]).sqrt()));
                self.pen.outline(2.0);
            } else {
                self.fill(node, &veil, 0.38);
            }
        }
        self.trace_borders(|node, other| is_selected(node) && !other.is_some_and(is_selected));
        self.pen.stroke_with(&veil, 6.0);
        self.pen.stroke_with(&self.pen.theme("--accent"), 3.5);
    }
}
