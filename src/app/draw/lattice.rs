//! A SOM's nodes as squares or hexagons.

use super::pane::{Transform, apart};
use super::pen::{Area, Pen, Point};
use super::tiles;
use crate::pipeline::library::Library;
use js_sys::Math;
use textonic::jobs::mapping::SomLayout;
use textonic::maps::{Lattice, Topology};

const HEXAGON_RADIUS: f64 = 0.577_35;

pub fn centre(lattice: Lattice, node: usize) -> Point {
    lattice.position(node).map(f64::from)
}

pub fn bounds(lattice: Lattice) -> Area {
    let width = lattice.width as f64;
    let last_row = centre(lattice, lattice.nodes() - 1)[1];
    match lattice.topology {
        Topology::Square => [-0.5, -0.5, width, last_row + 1.0],
        Topology::Hexagonal => [-0.5, -HEXAGON_RADIUS, width + 0.5, last_row + 2.0 * HEXAGON_RADIUS],
    }
}

pub fn node_at(lattice: Lattice, point: Point) -> Option<usize> {
    let distance = |node: &usize| apart(centre(lattice, *node), point);
    let reach = if lattice.topology == Topology::Square { 0.71 } else { HEXAGON_RADIUS };
    (0..lattice.nodes()).min_by(|a, b| distance(a).total_cmp(&distance(b))).filter(|node| distance(node) <= reach)
}

/// The nodes that a pointer passes between two of its positions.
pub fn nodes_along(lattice: Lattice, from: Point, to: Point) -> impl Iterator<Item = usize> {
    let steps = (4.0 * apart(from, to)).ceil().clamp(1.0, 400.0);
    (1..=steps as usize).filter_map(move |step| {
        node_at(lattice, [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * step as f64 / steps))
    })
}

/// A lattice in place on a canvas.
pub struct Drawing<'a> {
    pub pen: &'a Pen,
    pub lattice: Lattice,
    pub transform: Transform,
}

impl Drawing<'_> {
    /// The distance between neighbours, in pixels.
    pub fn pitch(&self) -> f64 {
        self.transform.scale
    }

    pub fn centre(&self, node: usize) -> Point {
        self.transform.to_screen(centre(self.lattice, node))
    }

    pub fn visible(&self) -> impl Iterator<Item = usize> {
        let is_near = |at: f64, side: f64| at > -self.pitch() && at < side + self.pitch();
        (0..self.lattice.nodes())
            .filter(move |&node| (0..2).all(|axis| is_near(self.centre(node)[axis], self.pen.size[axis])))
    }

    fn corners(&self, node: usize, inset: f64) -> Vec<Point> {
        let (sides, radius) = if self.lattice.topology == Topology::Square {
            (4, std::f64::consts::FRAC_1_SQRT_2)
        } else {
            (6, HEXAGON_RADIUS)
        };
        let [x, y] = self.centre(node);
        let radius = radius * (self.pitch() - 2.0 * inset).max(1.0);
        let corner = |side: u32| std::f64::consts::TAU * (f64::from(side) + 0.5) / f64::from(sides);
        (0..sides).map(corner).map(|angle| [x + radius * Math::cos(angle), y + radius * Math::sin(angle)]).collect()
    }

    /// Starts a path around the node, `inset` pixels inside its border.
    pub fn trace(&self, node: usize, inset: f64) {
        self.pen.begin_path();
        self.pen.shape(self.corners(node, inset));
    }

    pub fn fill(&self, node: usize, colour: &str, opacity: f64) {
        self.trace(node, self.gap());
        self.pen.fill_with(colour, opacity);
    }

    fn gap(&self) -> f64 {
        (self.pitch() / 40.0).min(1.5)
    }

    /// Draws each node's most typical sample on it. `samples` are those that the layout's indices name.
    pub fn pictures(&self, library: &Library, layout: &SomLayout, samples: &[u32]) {
        let empty = self.pen.theme("--well");
        let is_hexagonal = self.lattice.topology == Topology::Hexagonal;
        let side = if is_hexagonal { 2.0 * HEXAGON_RADIUS * self.pitch() } else { self.pitch() - 2.0 * self.gap() };
        for node in self.visible() {
            let typical = layout.members[node].first().filter(|_| self.pitch() >= 14.0);
            let Some(tile) = typical.and_then(|&index| tiles::tile(library.window(samples[index as usize]))) else {
                self.fill(node, &empty, 1.0);
                continue;
            };
            let [x, y] = self.centre(node);
            self.pen.save();
            if is_hexagonal {
                self.trace(node, self.gap());
                self.pen.clip();
            }
            self.pen.picture(&tile, [x - side / 2.0, y - side / 2.0, side, side], true);
            self.pen.restore();
        }
    }

    /// Starts a path along every side that `divides` the node on it from the one beyond, which is `None` off the map.
    pub fn trace_borders(&self, divides: impl Fn(usize, Option<usize>) -> bool) {
        self.pen.begin_path();
        self.pen.set_line_cap("round");
        for node in self.visible() {
            let corners = self.corners(node, 0.0);
            let own = self.centre(node);
            for (a, b) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                let across = [0, 1].map(|axis| a[axis] + b[axis] - own[axis]);
                if divides(
                    node,
                    self.lattice.neighbours(node).find(|&other| apart(self.centre(other), across) < self.pitch() / 4.0),
                ) {
                    self.pen.move_to(a[0], a[1]);
                    self.pen.line_to(b[0], b[1]);
                }
            }
        }
    }
}
