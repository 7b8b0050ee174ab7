//! The families of features, one to a file, and the list that the page, the command and the module all read.

mod centiles;
mod centre_symmetric;
mod completed;
mod contrast;
mod lbp;
mod material;
mod opponent;
mod scene;
mod windows;

use super::family::{Constructor, Preset, Registration};
use super::pretrained::Readout;
use std::sync::LazyLock;

pub const FAMILIES: &[Registration] = &[
    lbp::FAMILY,
    centiles::FAMILY,
    opponent::FAMILY,
    completed::FAMILY,
    contrast::FAMILY,
    centre_symmetric::FAMILY,
    windows::FAMILY,
    material::FAMILY,
    scene::FAMILY,
];

/// What the page offers: the default, and then each family's presets.
pub static PRESETS: LazyLock<Vec<Preset>> = LazyLock::new(|| {
    let default = Preset { title: "Best overall", spec: "auto" };
    let others = FAMILIES.iter().flat_map(|family| family.presets).copied();
    std::iter::once(default).chain(others).collect()
});

/// Every family as it is written in a spec, such as `riu2:P,R` or `centiles`, and the names of the network.
pub fn family_names() -> Vec<String> {
    let mut written = Vec::new();
    for family in FAMILIES {
        let rings = match family.constructor {
            Constructor::Plain(_) => "",
            Constructor::OnRing(_) => ":P,R",
        };
        written.extend(family.names.iter().map(|name| format!("{name}{rings}")));
    }
    written.extend(Readout::NAMES.map(String::from));
    written
}
