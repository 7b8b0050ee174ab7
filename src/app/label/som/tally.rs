//! Sums up the shades of each node's samples.

use crate::label::state::SomView;
use crate::parts::colouring::{Shade, shades};
use crate::project::{Colouring, OpenProject};
use crate::stages::sample_set::SomMap;
use leptos::prelude::*;
use std::collections::HashMap;
use textonic::labels::ClassId;

/// A class with this share of a node's samples is shown as the node's own, even if suggestions outnumber it.
pub const MIN_COVERAGE: f32 = 0.25;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Tally {
    /// The commonest among the node's samples, or on a scale their mean.
    pub shade: Option<Shade>,
    /// The share of all its samples that have that shade.
    pub coverage: f32,
    /// The share of those with any shade that have another.
    pub dissent: f32,
}

impl Tally {
    pub fn painted(class: Option<ClassId>) -> Self {
        Self { shade: class.map(Shade::plain), coverage: 1.0, dissent: 0.0 }
    }

    fn mean(counts: &HashMap<Shade, usize>, members: usize) -> Option<Self> {
        let shaded: usize = counts.values().sum();
        let sum: usize = counts.iter().map(|(shade, count)| usize::from(shade.value) * count).sum();
        let shade = Shade::plain(sum.checked_div(shaded)? as u16);
        Some(Self { shade: Some(shade), coverage: shaded as f32 / members as f32, dissent: 0.0 })
    }

    fn commonest(counts: &HashMap<Shade, usize>, members: usize) -> Option<Self> {
        let shaded: usize = counts.values().sum();
        let is_firm = |shade: Shade, count: usize| !shade.is_faint && count as f32 > MIN_COVERAGE * members as f32;
        let (&shade, &count) = counts.iter().max_by_key(|&(&shade, &count)| (is_firm(shade, count), count, shade))?;
        Some(Self {
            shade: Some(shade),
            coverage: count as f32 / members as f32,
            dissent: 1.0 - count as f32 / shaded as f32,
        })
    }
}

pub fn tally_nodes(project: OpenProject, som: &SomMap, view: SomView) -> Vec<Tally> {
    let is_mixed_view = view == SomView::Mixed;
    let colouring = if is_mixed_view { Colouring::Label } else { project.view.colouring.get() };
    let shades = shades(project, colouring, &som.samples);
    let of_node = |members: &Vec<u32>| {
        let mut counts = HashMap::new();
        // Most neighbours in a node are alike, and a run costs one look-up.
        for run in members.chunk_by(|&a, &b| shades[a as usize] == shades[b as usize]) {
            if let Some(shade) = shades[run[0] as usize] {
                // A suggestion that agrees with a label does not mix a node.
                let shade = if is_mixed_view { Shade::plain(shade.value) } else { shade };
                *counts.entry(shade).or_default() += run.len();
            }
        }
        let tally = if colouring.is_a_scale() { Tally::mean } else { Tally::commonest };
        tally(&counts, members.len()).unwrap_or_default()
    };
    som.layout.members.iter().map(of_node).collect()
}
