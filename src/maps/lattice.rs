//! The geometry of a SOM's nodes, which are numbered row by row.

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString, VariantArray};

/// The squared distance of nodes that share a side is 1, and of those that share a corner 2. These allow for rounding.
const SHARES_A_SIDE_BELOW: f32 = 1.1;
const SHARES_A_CORNER_BELOW: f32 = 2.1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::unknown_name::<Self>)]
pub enum Topology {
    #[default]
    Square,
    /// Odd rows sit half a node to the right.
    #[strum(serialize = "hex")]
    Hexagonal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lattice {
    pub width: usize,
    pub height: usize,
    pub topology: Topology,
}

impl Lattice {
    pub const MAX_NODES: usize = 10_000;

    /// A lattice of about `nodes` nodes, and about square.
    pub fn holding(nodes: usize, topology: Topology) -> Self {
        let width = ((nodes as f32).sqrt().round() as usize).max(2);
        Self { width, height: ((nodes as f32 / width as f32).round() as usize).max(1), topology }
    }

    /// A lattice of that width and height if there is a `size`, or else one of about `nodes` nodes.
    pub fn sized_or_holding(size: Option<(usize, usize)>, nodes: usize, topology: Topology) -> Self {
        size.map_or(Self::holding(nodes, topology), |(width, height)| Self { width, height, topology })
    }

    pub fn check_size((width, height): (usize, usize)) -> crate::Result<()> {
        crate::ensure!(
            (1..=Self::MAX_NODES).contains(&width.saturating_mul(height)),
            "a map of {width}x{height} nodes is outside the limits of 1 and {} nodes",
            Self::MAX_NODES
        );
        Ok(())
    }

    pub fn nodes(&self) -> usize {
        self.width * self.height
    }

    /// The centre of a node, in units of the distance between neighbours.
    pub fn position(&self, node: usize) -> [f32; 2] {
        let column = (node % self.width) as f32;
        let row = node / self.width;
        match self.topology {
            Topology::Square => [column, row as f32],
            // Rows are as far apart as an equilateral triangle is high.
            Topology::Hexagonal => [column + 0.5 * (row % 2) as f32, row as f32 * 0.75_f32.sqrt()],
        }
    }

    pub fn squared_distance(&self, a: usize, b: usize) -> f32 {
        let [ax, ay] = self.position(a);
        let [bx, by] = self.position(b);
        (ax - bx).powi(2) + (ay - by).powi(2)
    }

    /// The nodes that share a side with `node`: up to four, or six.
    pub fn neighbours(&self, node: usize) -> impl Iterator<Item = usize> {
        let around = |at: usize, len: usize| at.saturating_sub(1)..len.min(at + 2);
        let block = itertools::iproduct!(around(node / self.width, self.height), around(node % self.width, self.width));
        let others = block.map(|(row, column)| row * self.width + column);
        others.filter(move |&other| other != node && self.squared_distance(node, other) < SHARES_A_SIDE_BELOW)
    }

    /// Whether two nodes share a side or a corner.
    pub fn touch(&self, a: usize, b: usize) -> bool {
        self.squared_distance(a, b) < SHARES_A_CORNER_BELOW
    }

    /// The number of steps between nodes along the lattice.
    pub fn steps(&self, a: usize, b: usize) -> usize {
        let across = (self.position(a)[0] - self.position(b)[0]).abs();
        let down = (a / self.width).abs_diff(b / self.width);
        match self.topology {
            Topology::Square => down + across as usize,
            Topology::Hexagonal => down + (across - down as f32 / 2.0).max(0.0) as usize,
        }
    }
}
