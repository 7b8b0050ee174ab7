//! The maps' parameters, and the plot that helps to choose the Isomap's neighbourhood.

use crate::actions::{change_settings, set};
use crate::draw::chart::{Chart, Series};
use crate::pipeline::{library, maps};
use crate::platform::blobs::Attachments;
use crate::platform::{activity, pool};
use crate::shell::settings::{distances, map_size};
use crate::state::{MapKind, app};
use crate::widgets::{self, button, choice, hint, number, switch};
use leptos::prelude::*;
use textonic::Result;
use textonic::jobs::mapping::TryNeighbourhoods;
use textonic::maps::trials::{self, Trial};
use textonic::maps::{Kernel, Neighbourhood, SomOptions, Start, Topology, Training};
use textonic::train::MapSettings;

const TITLE: &str = "Change the map";

fn settings() -> MapSettings {
    app().settings.read().map
}

fn change(change: impl FnOnce(&mut MapSettings)) {
    set(TITLE, |settings| change(&mut settings.map));
}

pub fn dialog() -> AnyView {
    let distance =
        choice("Distance", distances(), || settings().distance, |distance| change(|map| map.distance = distance));
    match app().map_kind.get() {
        MapKind::Som => widgets::dialog("SOM options", "", som(distance)),
        MapKind::Isomap => widgets::dialog("Isomap options", "", isomap(distance)),
    }
}

fn som(distance: AnyView) -> AnyView {
    let set_som = |change: &dyn Fn(&mut SomOptions)| {
        let mut som = untrack(settings).som;
        change(&mut som);
        som.check()?;
        change_settings(TITLE, |settings| settings.map.som = som)
    };
    let set_last_radius =
        move |radius: Option<f32>| set_som(&|som| som.radius = radius.unwrap_or(MapSettings::default().som.radius));
    let grids = vec![(Topology::Square, "Square"), (Topology::Hexagonal, "Hexagonal")];
    let starts = vec![(Start::PrincipalComponents, "Principal components"), (Start::Random, "Random samples")];
    let kernels = vec![(Kernel::Gaussian, "Gaussian"), (Kernel::Bubble, "Bubble")];
    let updates = vec![(Training::Batch, "Batch"), (Training::Sequential, "Sequential")];
    let training = [
        choice("Start from", starts, || settings().som.start, |start| change(|map| map.som.start = start)),
        choice("Update", updates, || settings().som.training, |training| change(|map| map.som.training = training)),
        number(
            "First radius, in nodes",
            "Automatic",
            || settings().som.first_radius,
            move |radius| set_som(&|som| som.first_radius = radius),
        ),
        number("Last radius, in nodes", "", || Some(settings().som.radius), set_last_radius),
        choice(
            "Neighbourhood",
            kernels,
            || settings().som.neighbourhood,
            |kernel| change(|map| map.som.neighbourhood = kernel),
        ),
    ];
    let frozen = || hint("The painted map is frozen. These apply once the painting is removed.");
    view! {
        <div class="fields">
            {map_size(|| settings().size, |size| change_settings(TITLE, |settings| settings.map.size = size))}
            {choice("Grid", grids, || settings().som.grid, |grid| change(|map| map.som.grid = grid))} {distance}
        </div>
        {widgets::disclosure("Training", Vec::from(training).into_any())}
        {widgets::when(|| app().document.read().active_painting().is_some(), frozen)}
    }
    .into_any()
}

fn set_neighbourhood(neighbourhood: Neighbourhood) -> Result<()> {
    neighbourhood.check()?;
    change_settings(TITLE, |settings| settings.map.isomap.neighbourhood = neighbourhood)
}

fn isomap(distance: AnyView) -> AnyView {
    let k = || if let Neighbourhood::Nearest(k) = settings().isomap.neighbourhood { Some(k) } else { None };
    let epsilon =
        || if let Neighbourhood::Within(epsilon) = settings().isomap.neighbourhood { Some(epsilon) } else { None };
    let set_kind = |is_nearest| {
        let reach = maps::top()
            .and_then(|level| Some(level.isomap?.1.map.typical_reach))
            .filter(|&reach| reach > 0.0)
            .unwrap_or(1.0);
        change(|map| {
            map.isomap.neighbourhood =
                if is_nearest { Neighbourhood::Nearest(12) } else { Neighbourhood::about(1.5 * reach) }
        });
    };
    let size = move |is_nearest| match is_nearest {
        true => number("k", "12", k, |k| set_neighbourhood(Neighbourhood::Nearest(k.unwrap_or(12)))),
        false => {
            number("Epsilon", "", epsilon, |epsilon| set_neighbourhood(Neighbourhood::Within(epsilon.unwrap_or(0.0))))
        }
    };
    let trials = RwSignal::new(Vec::<Trial>::new());
    let inputs = Memo::new(move |_| (settings().distance, k().is_some()));
    widgets::effect(move || {
        // A memo that is only tracked is never computed, and so never changes.
        inputs.with(|_| ());
        activity::start("Trying neighbourhood sizes", async move |task| {
            let library = library::ready()?;
            let mut attachments = Attachments::default();
            let patch_refs =
                library.sample_index.patch_refs(&untrack(maps::top).map(|level| level.samples).unwrap_or_default());
            let job =
                TryNeighbourhoods { store: library.store(&mut attachments), patch_refs, settings: untrack(settings) };
            trials.try_set(pool::run(job, attachments, Some(task)).await?.0);
            Ok(())
        });
    });
    view! {
        <div class="fields">
            {choice(
                "Neighbours are",
                vec![(true, "The k nearest"), (false, "All within epsilon")],
                move || k().is_some(),
                set_kind,
            )} {switch(move || k().is_some(), size)}
            {choice(
                "Separate groups",
                vec![(true, "Join by their shortest links"), (false, "Show each as a sub-manifold")],
                || settings().isomap.join,
                |join| change(|map| map.isomap.join = join),
            )} {distance}
        </div>
        {switch(move || (trials.get(), settings().isomap.neighbourhood), plot)}
    }
    .into_any()
}

fn plot((trials, chosen): (Vec<Trial>, Neighbourhood)) -> AnyView {
    let Some(suggested) = trials::suggest(&trials) else { return hint("Trying neighbourhood sizes…") };
    let (name, x_title, decimals) = match suggested {
        Neighbourhood::Nearest(_) => ("k", "neighbours k", 0),
        Neighbourhood::Within(epsilon) => ("epsilon", "epsilon", (2.0 - epsilon.log10()).max(0.0) as usize),
    };
    let mark = |neighbourhood: Neighbourhood| (neighbourhood.size(), format!("{:.decimals$}", neighbourhood.size()));
    let series = |index, name, value: fn(&Trial) -> f32| {
        Series::own(index, name, trials.iter().map(|trial| [trial.neighbourhood.size(), value(trial)]))
    };
    let most = trials.iter().map(|trial| trial.residual_variance.max(trial.excluded)).fold(0.1, f32::max);
    let chart = Chart {
        x_title,
        x_marks: trials.iter().map(|trial| mark(trial.neighbourhood)).collect(),
        y_most: (most * 10.0).ceil() / 10.0,
        series: vec![
            series(0, "Residual variance", |trial| trial.residual_variance),
            series(1, "Points outside the largest group", |trial| trial.excluded),
        ],
    };
    let choose = |neighbourhood| change(|map| map.isomap.neighbourhood = neighbourhood);
    let pick = move |index: usize| choose(trials[index].neighbourhood);
    view! {
        {chart.view(Some(chosen.size()), Some(Box::new(pick)))}
        <div class="actions">
            {button(format!("Use the suggested {name} = {}", mark(suggested).1), move || choose(suggested))}
            {hint("Lower is better for both. Click the plot to try a value.")}
        </div>
    }
    .into_any()
}
