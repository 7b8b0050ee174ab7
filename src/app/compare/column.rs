//! One preset's map and figures.

use super::{Compared, change_specs, columns};
use crate::actions;
use crate::draw::lasso::Lasso;
use crate::draw::lattice::{self, Drawing};
use crate::draw::pane::{self, Gesture, Pane};
use crate::draw::pen::Point;
use crate::draw::scatter;
use crate::label::{isomap, som};
use crate::pipeline::library;
use crate::platform::notices;
use crate::shell::settings;
use crate::state::{MapKind, Selection, app};
use crate::widgets::{self, icons, switch};
use leptos::prelude::*;
use std::cmp::Ordering;
use std::sync::Arc;
use textonic::features::FeatureConfig;
use textonic::labels::Origin;
use textonic::learn::confusion::percent;

fn canvas(compared: Arc<Compared>, kind: MapKind) -> AnyView {
    let lattice = compared.layout.fitted_som.som.lattice;
    let bounds = scatter::bounds(&compared.comparison.isomap.points);
    let compared = StoredValue::new(compared);
    let path = RwSignal::new(Vec::new());
    let cursor = RwSignal::new(None);
    let pane = Pane::new(if kind == MapKind::Som { 4.0 } else { 16.0 }, move || {
        if kind == MapKind::Som { lattice::bounds(lattice) } else { bounds }
    });
    pane.draw(move |pen, transform| {
        let (compared, Some(library)) = (compared.get_value(), app().library.get()) else { return };
        // A draw that was asked for before the library changed may still come.
        if compared.samples.last().is_some_and(|&last| last as usize >= library.sample_index.count()) {
            return;
        }
        if kind == MapKind::Isomap {
            let colours = isomap::colours(&compared.samples);
            scatter::draw(pen, transform, &compared.comparison.isomap.points, &colours, 5.0, |index| {
                colours[index][3] == 255
            });
            return Lasso::draw(pen, transform, &path.read());
        }
        let drawing = Drawing { pen, lattice, transform };
        drawing.pictures(&library, &compared.layout, &compared.samples);
        som::draw_selection(&drawing, &som::selected_shares(&compared.layout, &compared.samples));
        if let Some(node) = cursor.get() {
            drawing.trace(node, 2.0);
            pen.stroke_with(&pen.theme("--accent"), 2.5);
        }
    });
    let select = move |indices: &mut dyn Iterator<Item = u32>| {
        let compared = compared.read_value();
        app().selection.update(|selection| {
            selection.origin = Origin::Cluster;
            selection.mark(indices.map(|index| compared.samples[index as usize]), true);
        });
    };
    let select_node = move |node: usize| select(&mut compared.get_value().layout.members[node].iter().copied());
    let select_points = move |is_inside: &dyn Fn(Point) -> bool| {
        let compared = compared.get_value();
        let inside = (0..).zip(&compared.comparison.isomap.points).filter(|(_, point)| is_inside(point.map(f64::from)));
        select(&mut inside.map(|(index, _)| index));
    };
    let on_gesture = move |gesture| match gesture {
        Gesture::Press { at, adds, .. } => {
            if !adds {
                app().selection.set(Selection::default());
            }
            path.set(vec![at]);
            if let Some(value) = lattice::node_at(lattice, at).filter(|_| kind == MapKind::Som) {
                select_node(value);
            }
        }
        Gesture::Drag(at) => {
            let last = path.read_untracked().last().copied().unwrap_or(at);
            path.write().push(at);
            if kind == MapKind::Som {
                lattice::nodes_along(lattice, last, at).for_each(select_node);
            }
        }
        Gesture::Release { .. } | Gesture::Abandon => {
            let lasso = Lasso::new(&std::mem::take(&mut *path.write()));
            select_points(&|point| kind == MapKind::Isomap && lasso.holds(point));
        }
        Gesture::Hover(_) | Gesture::DoubleClick(_) => {}
    };
    let on_key = move |event: &leptos::ev::KeyboardEvent| {
        let step = pane::arrow(&event.key());
        let node = cursor.get_untracked().unwrap_or(0);
        match (kind, step, event.key().as_str()) {
            (MapKind::Som, Some(step), _) => cursor.set(Some(pane::stepped(node, step, lattice.width, lattice.height))),
            (MapKind::Som, _, " ") => select_node(node),
            (MapKind::Isomap, _, " ") => select_points(&pane.in_view()),
            (.., "Escape") => app().selection.set(Selection::default()),
            _ => return false,
        }
        cursor.get_untracked().into_iter().for_each(|node| pane.bring_into_view(lattice::centre(lattice, node)));
        true
    };
    pane.view(("Map of one preset. Arrows move, and Space selects.", "compared-map"), || false, on_gesture, on_key)
}

/// A name, an explanation, which way is better if any, and the value.
type Measure = (&'static str, &'static str, Option<Ordering>, fn(&Compared) -> Option<f32>);

const MEASURES: [Measure; 7] = [
    ("Quantisation error", "How far samples are from their nodes, against their spread", Some(Ordering::Less), |one| {
        Some(one.comparison.quantisation_error)
    }),
    ("Topographic error", "Samples whose two best nodes do not touch", Some(Ordering::Less), |one| {
        Some(one.comparison.topographic_error)
    }),
    ("Residual variance", "What the Isomap's plane leaves out", Some(Ordering::Less), |one| {
        Some(one.comparison.isomap.residual_variance)
    }),
    (
        "3-NN accuracy",
        "Leave-one-out, on your labels. It compares features and is no estimate for new images",
        Some(Ordering::Greater),
        |one| Some(one.comparison.labelled?.accuracy),
    ),
    ("Mixed nodes", "Nodes with labels of more than one class", Some(Ordering::Less), |one| {
        Some(one.comparison.labelled?.mixed_nodes)
    }),
    (
        "CRR on the SOM",
        "Correct answers lost on the map. Three votes suffice there, so crowded nodes make it negative",
        None,
        |one| Some(one.comparison.labelled?.som_reduction),
    ),
    ("CRR on the Isomap", "Correct answers lost by going from the features to the map", None, |one| {
        Some(one.comparison.labelled?.isomap_reduction)
    }),
];

fn figures(own: &Compared) -> AnyView {
    let results = columns().results.read();
    let specs = columns().specs.get();
    let row = |&(name, meaning, better, measure): &Measure| {
        let value = measure(own)?;
        let mut others = specs.iter().filter_map(|spec| measure(results.1.get(&spec.to_string())?));
        let is_best = better.is_some() && others.all(|other| other.partial_cmp(&value) != better);
        Some(view! {
            <div title=meaning>
                <dt>{name}</dt>
                <dd class:best=is_best>{percent(Some(value))}</dd>
            </div>
        })
    };
    let invitation = own.comparison.labelled.is_none().then(|| widgets::hint("Label two classes to see accuracy too."));
    view! {
        <dl class="measures">{MEASURES.iter().filter_map(row).collect_view()}</dl>
        {invitation}
    }
    .into_any()
}

pub fn view(index: usize) -> AnyView {
    let spec = move || columns().specs.read().get(index).cloned().unwrap_or_default();
    let compared = move || columns().results.read().1.get(&spec().to_string()).cloned();
    let notation = Signal::derive(move || spec().resolved(app().settings.read().config.unit).to_string());
    let replace = move |new| change_specs(|specs| specs[index] = new);
    let retype = move |text: &str| {
        let config = FeatureConfig { features: text.parse()?, ..app().settings.read_untracked().config.clone() };
        library::check_limits(&app().document.read_untracked(), &config).map(|()| replace(config.features))
    };
    let remove = move || change_specs(|specs| drop(specs.remove(index)));
    let map =
        move |(_, kind)| compared().map_or_else(|| widgets::placeholder("Sorting…"), |compared| canvas(compared, kind));
    let adopt = move || {
        actions::adopt_features(spec()).map_or_else(
            |error| notices::warn(error.0),
            |()| notices::tell("The project now uses these features. Your labels are unchanged."),
        )
    };
    let choice =
        move |is_used| if is_used { widgets::hint("In use") } else { widgets::button("Use these features", adopt) };
    view! {
        <section class="panel" aria-label=format!("Preset {}", index + 1)>
            <div class="toolbar">
                {widgets::bare_choice(
                    "Preset",
                    settings::presets(),
                    move || settings::preset_of(spec()),
                    move |new| new.into_iter().for_each(replace),
                )}
                {widgets::when(
                    || columns().specs.read().len() > 2,
                    move || widgets::icon_button(icons::CLOSE, "Remove this preset", remove),
                )}
            </div>
            {widgets::entry("In the papers' notation", "", notation, Box::new(retype))}
            <div class="stage">
                {switch(move || (compared().map(|one| Arc::as_ptr(&one) as usize), columns().kind.get()), map)}
            </div>
            {move || compared().map(|own| figures(&own))}
            <div class="actions">{switch(move || spec() == app().settings.read().config.features, choice)}</div>
        </section>
    }
    .into_any()
}
