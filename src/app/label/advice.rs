//! The sentence that says what to do next.

use super::guide;
use super::state::{LabelTab, MapTool, use_tab};
use crate::actions::{navigation, painting};
use crate::project::{OpenProject, use_project};
use crate::widgets::{button, nothing, switch, when};
use leptos::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Advice {
    Answer,
    AnswerInParts,
    Wait,
    PaintWithoutClass,
    Name,
    BetterMap,
    Painted,
    Superseded,
    PaintedOnFast,
    Partial,
    Outgrown,
    Select,
    SecondClass,
    Refine,
}

impl Advice {
    fn most_urgent(project: OpenProject, tab: LabelTab) -> Self {
        match project.document.classes.get().len() {
            _ if project.guide.is_asking() => Self::Answer,
            _ if project.guide.is_looking_closer() => Self::AnswerInParts,
            _ if project.guide.is_preparing() => Self::Wait,
            0 if tab.map_tool.get() == MapTool::Paint => Self::PaintWithoutClass,
            _ if project.has_selection() => Self::Name,
            _ if project.document.content.read().is_filled_by_painting() => Self::Superseded,
            _ if project.document.has_fast_painting() && project.document.is_accurate() => Self::PaintedOnFast,
            _ if project.document.has_painting() => Self::Painted,
            2.. if project.maps.has_better_map() && project.maps.depth() == 0 => Self::BetterMap,
            _ if project.maps.is_partial() => Self::Partial,
            _ if project.maps.is_outgrown() => Self::Outgrown,
            0 => Self::Select,
            1 => Self::SecondClass,
            _ => Self::Refine,
        }
    }

    fn view(self) -> AnyView {
        let project = use_project();
        let words = match self {
            Self::Answer => return guide::prompt(),
            Self::AnswerInParts => return guide::closer_prompt(),
            Self::Wait => return guide::waiting(),
            Self::PaintWithoutClass => "Add a class first, then paint its nodes.",
            Self::Name => return nothing(),
            Self::BetterMap => "The network has seen every image, and can sort them better than this map does.",
            Self::Painted => "The painted map is the classifier, until you label again.",
            Self::PaintedOnFast => "The painted map is the classifier, without the network, until you label again.",
            Self::Partial => "The new images join this map when the network has seen them.",
            Self::Superseded => painting::SUPERSEDED,
            Self::Outgrown => "The images have changed since this map was made.",
            Self::Select => {
                "Similar textures lie together. Drag across a part of the map that shows one thing, and type its name."
            }
            Self::SecondClass => {
                "Select something different and name that too. One class alone gives only a rough result."
            }
            Self::Refine if project.document.is_whole() => {
                "Name the rest, or let the model do it. Drill down into a mixed area."
            }
            Self::Refine => "Where the result is wrong, label more. Drill down into a mixed area.",
        };
        let action = match self {
            Self::Painted | Self::PaintedOnFast | Self::Superseded => {
                Some(button("Remove the painting", move || painting::remove_painted_map(project)))
            }
            Self::Outgrown => Some(button("Rebuild it", move || navigation::rebuild_maps(project))),
            _ => None,
        };
        let has_better_map = move || project.maps.has_better_map() && project.maps.depth() == 0;
        let better_map = move || button("Show the better map", move || navigation::show_better_map(project));
        view! {
            <p>{words}</p>
            {action}
            {when(has_better_map, better_map)}
        }
        .into_any()
    }
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    view! {
        <div class="advice" aria-live="polite">
            {switch(move || Advice::most_urgent(project, tab), Advice::view)}
        </div>
    }
    .into_any()
}
