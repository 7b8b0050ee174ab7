//! The stage of the Measure tab, which runs only while it is shown, and the selection that its views share.

use super::area_rows::AreaView;
use super::histogram::Histogram;
use super::measurements::{MEASURING, MeasureInputs, Measurements, chosen_settings};
use super::object_table::Sorting;
use super::units::Units;
use crate::platform::reactive::{Scoped, shared_memo};
use crate::platform::stage::{Run, Stage};
use crate::project::{OpenProject, Tab};
use crate::results::{ResultsTab, Survey, sampled_answers};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::measure::{AreaUnit, Geometry, Quantity};
use textonic::{Result, error};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Side {
    #[default]
    Objects,
    Areas,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Selection {
    #[default]
    Nothing,
    /// The objects in the histogram's bins from one to the other, in either order.
    Bins(usize, usize),
    Object(usize),
}

#[derive(Clone, Copy)]
pub struct MeasureTab {
    pub(super) survey: Memo<Option<Arc<Survey>>>,
    /// They stay while an option's effect is worked out.
    pub(super) measurements: Memo<Option<Arc<Measurements>>>,
    pub(super) histogram: Memo<Option<Arc<Histogram>>>,
    pub(super) units: Memo<Units>,
    pub(super) side: RwSignal<Side>,
    pub(super) chosen_unit: RwSignal<Option<AreaUnit>>,
    /// That of the histogram.
    pub(super) quantity: RwSignal<Quantity>,
    pub(super) sorting: RwSignal<Sorting>,
    pub(super) area_view: RwSignal<AreaView>,
    pub(super) selection: Scoped<Selection>,
    stage: Stage<MeasureInputs, Measurements>,
}

impl MeasureTab {
    pub fn new(project: OpenProject, results: ResultsTab) -> Self {
        let survey = results.survey;
        let inputs = move || {
            let survey = project.view.is_on(Tab::Measure).then(|| survey.get())??;
            let document = project.document.content.read();
            let geometries = survey.images.iter().map(|image| Some(document.geometry(document.images.get(&image.id)?)));
            let geometries: Vec<Geometry> = geometries.collect::<Option<_>>()?;
            let settings = chosen_settings(project, &survey);
            Some(MeasureInputs { survey, geometries, settings, answers: sampled_answers(project) })
        };
        let measure = async move |run: &Run<MeasureInputs, Measurements>| {
            Measurements::make(project, run.task, run.inputs.clone()).await.map(Arc::new)
        };
        let stage = Stage::new(project.tasks, MEASURING, inputs, measure);
        let measurements = stage.latest_while(move |made, _| {
            let is_in_step = stage.inputs().is_none() || stage.is_working() || stage.current().is_some();
            is_in_step && survey.get().as_ref() == Some(&made.survey)
        });

        let chosen_unit = RwSignal::new(None);
        let quantity = RwSignal::new(Quantity::Diameter);
        let units = Memo::new(move |_| {
            let measurements = measurements.get();
            Units::of(measurements.as_ref().map_or(&[], |own| &own.inputs.geometries), chosen_unit.get())
        });
        let histogram =
            shared_memo(move || Histogram::of(&*measurements.get()?, units.get(), quantity.get()).map(Arc::new));
        Self {
            survey,
            measurements,
            histogram,
            units,
            side: RwSignal::default(),
            chosen_unit,
            quantity,
            sorting: RwSignal::default(),
            area_view: RwSignal::default(),
            selection: Scoped::new(move || (measurements.get(), units.get(), quantity.get())),
            stage,
        }
    }

    /// Waits for those of the project as it is now.
    pub(super) async fn finished(self) -> Result<Arc<Measurements>> {
        self.stage.result().await.ok_or_else(|| error!("the masks have not been measured yet"))
    }
}

impl Selection {
    pub fn has_bin(self, bin: usize) -> bool {
        matches!(self, Self::Bins(from, to) if (from.min(to)..=from.max(to)).contains(&bin))
    }

    pub fn has(self, object: usize, histogram: &Histogram) -> bool {
        self == Self::Object(object) || self.has_bin(histogram.bin_of(object))
    }
}

pub fn use_tab() -> MeasureTab {
    expect_context()
}
