//! What the maps of the Label, Compare and Live tabs have in common.

use super::colouring::{self, Shade};
use crate::draw::lattice::LatticePen;
use crate::draw::pen::HIGHLIGHT;
use crate::draw::sprite::{Rgba, rgba};
use crate::project::{OpenProject, Selection};
use crate::stages::library::Library;
use crate::stages::maps::MapKind;
use crate::stages::sample_set::SomMap;
use crate::widgets::{Face, segmented};
use leptos::prelude::*;

/// Of a point with no shade.
const GREY: [u8; 3] = [128, 134, 146];
/// The opacity of a point outside the selection, of a suggestion, and of a grey one.
pub const FADED: u8 = 70;
const SUGGESTED: u8 = 150;
const UNSHADED: u8 = 190;

pub fn kind_buttons(kind: RwSignal<MapKind>) -> AnyView {
    let kinds = [(MapKind::Som, Face::text("SOM")), (MapKind::Isomap, Face::text("Isomap"))];
    segmented("Kind of map", &kinds, move || kind.get(), move |chosen| kind.set(chosen))
}

/// The colour of each sample as a point. With a selection, the others fade.
pub fn point_colours(project: OpenProject, samples: &[u32]) -> Vec<Rgba> {
    let colouring = project.view.colouring.get();
    let palette = colouring::palette(project, colouring);
    let shades = colouring::shades(project, colouring, samples);
    project.selection.with(|selection| {
        let colour = |(&sample, shade): (&u32, Option<Shade>)| match (shade, selection.contains(sample)) {
            (None, true) => rgba(HIGHLIGHT, u8::MAX),
            (_, false) if !selection.is_empty() => rgba(shade.map_or(GREY, |shade| palette(shade.value)), FADED),
            (Some(shade), _) => rgba(palette(shade.value), if shade.is_faint { SUGGESTED } else { u8::MAX }),
            (None, false) => rgba(GREY, UNSHADED),
        };
        samples.iter().zip(shades).map(colour).collect()
    })
}

/// For each node, the share of its samples that are selected.
pub fn selected_shares(som: &SomMap, selection: &Selection) -> Vec<f32> {
    let nodes = som.lattice().nodes();
    if selection.is_empty() {
        return vec![0.0; nodes];
    }
    let share = |node: usize| {
        let selected = som.members(node).filter(|&sample| selection.contains(sample)).count();
        selected as f32 / som.members(node).len().max(1) as f32
    };
    (0..nodes).map(share).collect()
}

/// Shows each node's most typical sample on it.
pub fn draw_pictures(project: OpenProject, nodes: &LatticePen, som: &SomMap, library: &Library) {
    nodes.pictures(|node| project.tiles.tile(library.crop(som.members(node).next()?)));
}
