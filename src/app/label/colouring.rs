//! What the colour of a sample on a map stands for.

use super::map_panel::map_panel;
use crate::draw::pen::ramp;
use crate::state::app;
use crate::widgets;
use leptos::prelude::*;
use textonic::labels::{Class, Origin};
use textonic::learn::prediction::Prediction;
use textonic::project::ImageEntry;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Colouring {
    #[default]
    Class,
    Prediction,
    Confidence,
    Image,
    Folder,
    Time,
}

/// A class or a source by its number, or a place on a scale from 0 to 255. `is_faint` marks a mere suggestion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shade {
    pub value: u16,
    pub is_faint: bool,
}

fn entries<T>(read: impl Fn(&ImageEntry) -> T) -> Vec<T> {
    let document = app().document.read_untracked();
    let library = app().library.get();
    library
        .iter()
        .flat_map(|library| &library.ids)
        .map(|id| read(document.images.get(id).unwrap_or(&ImageEntry::default())))
        .collect()
}

fn distinct(mut names: Vec<String>) -> Vec<String> {
    names.sort_by_cached_key(String::clone);
    names.dedup();
    names
}

fn time_span() -> Option<(i64, i64)> {
    itertools::Itertools::minmax(entries(|entry| entry.header.taken).into_iter().flatten()).into_option()
}

impl Colouring {
    pub fn is_a_scale(self) -> bool {
        matches!(self, Self::Confidence | Self::Time)
    }

    pub fn is_of_classes(self) -> bool {
        matches!(self, Self::Class | Self::Prediction)
    }

    /// The names of the sources that it tells apart.
    fn sources(self) -> Vec<String> {
        entries(|entry| if self == Self::Folder { entry.folder().into() } else { entry.name.clone() })
    }

    pub fn shades(self, samples: &[u32]) -> Vec<Option<Shade>> {
        let plain = |value: u16| Shade { value, is_faint: false };
        let by_image = |values: Vec<Option<u16>>| {
            let library = app().library.get();
            samples
                .iter()
                .map(|&sample| values[library.as_ref()?.sample_index.patch_ref(sample).image as usize].map(plain))
                .collect()
        };
        match self {
            Self::Class => {
                let labels = app().labels.read();
                let shade = |label: textonic::labels::Label| Shade {
                    value: label.class,
                    is_faint: label.origin == Origin::Suggested,
                };
                samples.iter().map(|&sample| labels.get(sample as usize)?.map(shade)).collect()
            }
            Self::Prediction | Self::Confidence => {
                let predictions = app().predictions.get();
                let shade = |&Prediction { class, confidence }: &Prediction| {
                    plain(if self == Self::Prediction { class } else { (255.0 * confidence) as u16 })
                };
                samples.iter().map(|&sample| predictions.as_ref()?.get(sample as usize).map(shade)).collect()
            }
            Self::Image | Self::Folder => {
                let names = self.sources();
                let sorted = distinct(names.clone());
                by_image(names.iter().map(|name| sorted.binary_search(name).ok().map(|rank| rank as u16)).collect())
            }
            Self::Time => {
                let (first, last) = time_span().unwrap_or_default();
                by_image(entries(|entry| {
                    entry.header.taken.map(|taken| {
                        (255.0 * (taken as f64 - first as f64) / (last as f64 - first as f64).max(1.0)) as u16
                    })
                }))
            }
        }
    }

    pub fn palette(self) -> impl Fn(u16) -> [u8; 3] {
        let classes = app().palette();
        let mut sources = Vec::new();
        for id in (0..40).filter(|_| matches!(self, Self::Image | Self::Folder)) {
            sources.push(Class::new(id, "", &sources));
        }
        move |value| match self {
            Self::Class | Self::Prediction => classes(value),
            Self::Image | Self::Folder => sources[usize::from(value) % sources.len()].colour,
            Self::Confidence | Self::Time => ramp(f32::from(value) / 255.0),
        }
    }
}

pub fn scale(low: impl Into<String>, high: impl Into<String>) -> AnyView {
    view! {
        <span>{low.into()}</span>
        <i class="ramp"></i>
        <span>{high.into()}</span>
    }
    .into_any()
}

pub fn legend() -> AnyView {
    const MAX_SOURCES: usize = 12;
    let key = || {
        let colouring = map_panel().colouring.get();
        let is_som = app().map_kind.get() == crate::state::MapKind::Som;
        let date = |seconds: i64| {
            String::from(js_sys::Date::new(&(seconds as f64 * 1000.0).into()).to_json())
                .chars()
                .take(16)
                .collect::<String>()
                .replace('T', " ")
        };
        match (colouring, map_panel().som_view.get()) {
            (_, super::map_panel::SomView::Distances) if is_som => {
                scale("Like its neighbours", "A border between clusters")
            }
            (_, super::map_panel::SomView::Mixed) if is_som => scale("One class", "Labels of several classes"),
            (Colouring::Prediction | Colouring::Confidence, _) if app().predictions.read().is_none() => {
                "Label two classes to get predictions.".into_any()
            }
            (Colouring::Class | Colouring::Prediction, _) => ().into_any(),
            (Colouring::Confidence, _) => scale("Unsure", "Sure"),
            (Colouring::Time, _) => time_span().filter(|(_, last)| last.abs() < 1 << 40).map_or_else(
                || "The images do not say when they were taken.".into_any(),
                |(first, last)| scale(date(first), date(last)),
            ),
            (Colouring::Image | Colouring::Folder, _) => {
                let names = distinct(colouring.sources());
                let palette = colouring.palette();
                let tag = |(rank, name): (u16, &String)| {
                    widgets::class_tag(&Class {
                        id: rank,
                        name: textonic::exchange::names::file_name(if name.is_empty() { "No folder" } else { name })
                            .into(),
                        colour: palette(rank),
                    })
                };
                view! {
                    {(0..).zip(&names).take(MAX_SOURCES).map(tag).collect_view()}
                    {(names.len() > MAX_SOURCES).then(|| format!("and {} more", names.len() - MAX_SOURCES))}
                }
                .into_any()
            }
        }
    };
    view! { <div class="legend">{key}</div> }.into_any()
}
