//! What the Defects tab keeps, and the parts in their order.

use crate::platform::reactive::effect;
use crate::project::OpenProject;
use leptos::prelude::*;
use textonic::project::ImageId;
use textonic::text::CountingOrder;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Inspected,
    Good,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Row {
    pub image: ImageId,
    /// One at the limit. A good image's is by the others.
    pub score: Option<f32>,
    /// Whether it is known to have a defect.
    pub truth: Option<bool>,
}

#[derive(Clone, Copy)]
pub struct DefectsTab {
    pub(super) side: RwSignal<Side>,
    /// The worst first.
    pub(super) inspected: Memo<Vec<Row>>,
    pub(super) good: Memo<Vec<Row>>,
    /// The one that the person chose, or else the first of the list.
    pub(super) shown: Memo<Option<ImageId>>,
    pub(super) chosen: RwSignal<Option<ImageId>>,
}

fn worst_first(project: OpenProject, mut rows: Vec<Row>) -> Vec<Row> {
    project.document.with_images(|document| {
        rows.sort_by_cached_key(|row| document.images.get(&row.image).map(|entry| CountingOrder::of(&entry.name)));
    });
    rows.sort_by(|a, b| b.score.unwrap_or(0.0).total_cmp(&a.score.unwrap_or(0.0)));
    rows
}

impl DefectsTab {
    pub fn new(project: OpenProject) -> Self {
        let defects = project.defects;
        let inspected = Memo::new(move |_| {
            let limit = defects.detector.get().map_or(1.0, |detector| detector.limit);
            let rows = defects.with_findings(|found| {
                let row = |&(image, truth)| Row { image, truth, score: found.get(&image).map(|own| own.score / limit) };
                defects.parts.read().inspected.iter().map(row).collect()
            });
            worst_first(project, rows)
        });
        let good = Memo::new(move |_| {
            let detector = defects.detector.get();
            let score = |image: &ImageId| {
                let detector = detector.as_ref()?;
                let scores = &detector.taught.scores;
                Some(scores[scores.binary_search_by_key(image, |&(own, _)| own).ok()?].1 / detector.limit)
            };
            let parts = defects.parts.read();
            let images = parts.good.iter().chain(&parts.accepted);
            worst_first(project, images.map(|&image| Row { image, score: score(&image), truth: None }).collect())
        });

        let side = RwSignal::new(Side::Good);
        let chosen = RwSignal::new(None);
        let count = Memo::new(move |_| defects.parts.read().inspected.len());
        let earlier = StoredValue::new(0);
        effect(move || {
            if count.get() > std::mem::replace(&mut *earlier.write_value(), count.get()) {
                side.set(Side::Inspected);
                chosen.set(None);
            }
        });
        let shown = Memo::new(move |_| {
            let first = || if side.get() == Side::Good { good } else { inspected }.read().first().map(|row| row.image);
            chosen
                .get()
                .filter(|&image| project.document.image(image).is_some_and(|entry| !entry.excluded))
                .or_else(first)
        });
        Self { side, inspected, good, shown, chosen }
    }

    pub(super) fn rows(self) -> Memo<Vec<Row>> {
        if self.side.get() == Side::Good { self.good } else { self.inspected }
    }

    pub(super) fn show_side(self, side: Side) {
        self.side.set(side);
        self.chosen.set(None);
    }

    /// To the next in the list for a step of 1, and to the one before for -1. Says whether there is one.
    pub(super) fn step(self, step: isize) -> bool {
        let rows = self.rows().get();
        let place = rows.iter().position(|row| Some(row.image) == self.shown.get());
        let next = place.and_then(|place| rows.get(place.checked_add_signed(step)?));
        next.inspect(|row| self.chosen.set(Some(row.image))).is_some()
    }
}

pub fn use_tab() -> DefectsTab {
    expect_context()
}
