//! The maps' parameters, and the plot that helps to choose the Isomap's neighbourhood.

use crate::actions::settings::{report, try_change};
use crate::draw::chart::{Chart, Series, Tick};
use crate::parts::dialog::dialog;
use crate::parts::settings_fields::{distances, som_size};
use crate::platform::blobs::Attachments;
use crate::platform::stage::{Run, Stage};
use crate::project::{OpenProject, use_project};
use crate::stages::maps::MapKind;
use crate::stages::sample_set::SampleSet;
use crate::widgets::{DialogStyle, button, choice, disclosure, hint, number, switch, when};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::Result;
use textonic::jobs::mapping::TryNeighbourhoods;
use textonic::maps::trials::{self, Trial};
use textonic::maps::{Kernel, Neighbourhood, Start, Topology, Training};
use textonic::math::Distance;
use textonic::train::MapSettings;

const DEFAULT_K: usize = 12;
/// The first epsilon reaches this much farther than the typical neighbour, so that few points are left alone.
const EPSILON_MARGIN: f32 = 1.5;

const GRIDS: [(Topology, &str); 2] = [(Topology::Square, "Square"), (Topology::Hexagonal, "Hexagonal")];
const STARTS: [(Start, &str); 2] =
    [(Start::PrincipalComponents, "Principal components"), (Start::Random, "Random samples")];
const KERNELS: [(Kernel, &str); 2] = [(Kernel::Gaussian, "Gaussian"), (Kernel::Bubble, "Bubble")];
const UPDATES: [(Training, &str); 2] = [(Training::Batch, "Batch"), (Training::Sequential, "Sequential")];

/// The maps' settings in a project.
#[derive(Clone, Copy)]
struct Form(OpenProject);

impl Form {
    fn get(self) -> MapSettings {
        self.0.document.settings.read().map
    }

    /// For a typed value, which is refused beside its box.
    fn enter(self, change: impl FnOnce(&mut MapSettings)) -> Result<()> {
        let mut map = self.get();
        change(&mut map);
        map.som.check()?;
        map.isomap.neighbourhood.check()?;
        try_change(self.0, "Change the map", |settings| settings.map = map)
    }

    fn pick(self, change: impl FnOnce(&mut MapSettings)) {
        report(self.0, self.enter(change));
    }

    fn k(self) -> Option<usize> {
        match self.get().isomap.neighbourhood {
            Neighbourhood::Nearest(k) => Some(k),
            Neighbourhood::Within(_) => None,
        }
    }

    fn epsilon(self) -> Option<f32> {
        match self.get().isomap.neighbourhood {
            Neighbourhood::Nearest(_) => None,
            Neighbourhood::Within(epsilon) => Some(epsilon),
        }
    }
}

pub fn view() -> AnyView {
    let project = use_project();
    match project.view.map_kind.get() {
        MapKind::Som => dialog("SOM options", DialogStyle::Normal, som_options(Form(project))),
        MapKind::Isomap => dialog("Isomap options", DialogStyle::Normal, isomap_options(Form(project))),
    }
}

fn distance_field(form: Form) -> AnyView {
    choice("Distance", distances(form.0), move || form.get().distance, move |new| form.pick(|map| map.distance = new))
}

fn som_options(form: Form) -> AnyView {
    let som = move || form.get().som;
    let set_first_radius = move |radius| form.enter(|map| map.som.first_radius = radius);
    let set_last_radius = move |radius: Option<f32>| {
        form.enter(|map| map.som.radius = radius.unwrap_or(MapSettings::default().som.radius))
    };
    let set_kernel = move |kernel| form.pick(|map| map.som.neighbourhood = kernel);
    let training = [
        choice("Start from", STARTS, move || som().start, move |start| form.pick(|map| map.som.start = start)),
        choice("Update", UPDATES, move || som().training, move |update| form.pick(|map| map.som.training = update)),
        number("First radius, in nodes", "Automatic", move || som().first_radius, set_first_radius),
        number("Last radius, in nodes", "", move || Some(som().radius), set_last_radius),
        choice("Neighbourhood", KERNELS, move || som().neighbourhood, set_kernel),
    ];
    let frozen = || hint("The painted map is frozen. These apply once the painting is removed.");
    view! {
        <div class="fields">
            {som_size(move || form.get().size, move |size| form.enter(|map| map.size = size))}
            {choice("Grid", GRIDS, move || som().grid, move |grid| form.pick(|map| map.som.grid = grid))}
            {distance_field(form)}
        </div>
        {disclosure("Training", training.into_any())}
        {when(move || form.0.document.has_painting(), frozen)}
    }
    .into_any()
}

fn isomap_options(form: Form) -> AnyView {
    let kinds = [(true, "The k nearest"), (false, "All within epsilon")];
    let is_nearest = move || form.k().is_some();
    let set_nearest = move |is_nearest| {
        let reach = form.0.maps.isomap.get().map(|embedding| embedding.isomap.typical_reach);
        let epsilon = EPSILON_MARGIN * reach.filter(|&reach| reach > 0.0).unwrap_or(1.0);
        let new = if is_nearest { Neighbourhood::Nearest(DEFAULT_K) } else { Neighbourhood::about(epsilon) };
        form.pick(|map| map.isomap.neighbourhood = new);
    };
    let set_size = move |new| form.enter(|map| map.isomap.neighbourhood = new);
    let size_field = move |is_nearest| {
        if is_nearest {
            number("k", "12", move || form.k(), move |k| set_size(Neighbourhood::Nearest(k.unwrap_or(DEFAULT_K))))
        } else {
            number(
                "Epsilon",
                "",
                move || form.epsilon(),
                move |new| set_size(Neighbourhood::Within(new.unwrap_or(0.0))),
            )
        }
    };
    let joins = [(true, "Join by their shortest links"), (false, "Show each as a sub-manifold")];
    let set_join = move |join| form.pick(|map| map.isomap.join = join);
    let trials = trials_stage(form);
    let case = move || (trials.latest().unwrap_or_default(), form.get().isomap.neighbourhood);
    view! {
        <div class="fields">
            {choice("Neighbours are", kinds, is_nearest, set_nearest)} {switch(is_nearest, size_field)}
            {choice("Separate groups", joins, move || form.get().isomap.join, set_join)} {distance_field(form)}
        </div>
        {switch(case, move |(trials, chosen)| plot(form, trials, chosen))}
    }
    .into_any()
}

/// The size in use is no input, so that picking one does not try them all again.
#[derive(Clone, PartialEq)]
struct TrialInputs {
    set: Arc<SampleSet>,
    distance: Option<Distance>,
    is_nearest: bool,
}

fn trials_stage(form: Form) -> Stage<TrialInputs, Vec<Trial>> {
    let project = form.0;
    let inputs = move || {
        Some(TrialInputs {
            set: project.maps.top.get()?,
            distance: form.get().distance,
            is_nearest: form.k().is_some(),
        })
    };
    Stage::new(project.tasks, "Trying neighbourhood sizes", inputs, async move |run: &Run<TrialInputs, Vec<Trial>>| {
        let set = &run.inputs.set;
        let mut attachments = Attachments::default();
        let store = set.attach(&mut attachments);
        let job = TryNeighbourhoods { store, patch_refs: set.patch_refs(), settings: form.get() };
        project.pool.reporting_to(run.task).run(job, attachments).await.map(Arc::new)
    })
}

fn plot(form: Form, trials: Arc<Vec<Trial>>, chosen: Neighbourhood) -> AnyView {
    let Some(suggested) = trials::suggest(&trials) else { return hint("Trying neighbourhood sizes…") };
    let (name, x_title, decimals) = match suggested {
        Neighbourhood::Nearest(_) => ("k", "neighbours k", 0),
        // Two significant digits.
        Neighbourhood::Within(epsilon) => ("epsilon", "epsilon", (2.0 - epsilon.log10()).max(0.0) as usize),
    };
    let tick = |at: Neighbourhood| Tick { value: at.size(), text: format!("{:.decimals$}", at.size()) };
    let points = |value: fn(&Trial) -> f32| trials.iter().map(move |trial| [trial.neighbourhood.size(), value(trial)]);
    let highest = trials.iter().map(|trial| trial.residual_variance.max(trial.excluded)).fold(0.1, f32::max);
    let chart = Chart {
        x_title,
        x_ticks: trials.iter().map(|trial| tick(trial.neighbourhood)).collect(),
        y_max: (highest * 10.0).ceil() / 10.0,
        series: vec![
            Series::first("Residual variance", points(|trial| trial.residual_variance)),
            Series::second("Points outside the largest group", points(|trial| trial.excluded)),
        ],
    };
    let choose = move |neighbourhood| form.pick(|map| map.isomap.neighbourhood = neighbourhood);
    view! {
        {chart.pickable_view(chosen.size(), move |index| choose(trials[index].neighbourhood))}
        <div class="actions">
            {button(format!("Use the suggested {name} = {}", tick(suggested).text), move || choose(suggested))}
            {hint("Lower is better for both. Click the plot to try a value.")}
        </div>
    }
    .into_any()
}
