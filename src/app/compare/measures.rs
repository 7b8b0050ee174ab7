//! The figures under each preset's map.

use crate::widgets::hint;
use leptos::prelude::*;
use textonic::labels::Unit;
use textonic::learn::comparison::Comparison;
use textonic::learn::confusion::percent;

#[derive(Clone, Copy)]
enum Better {
    Lower,
    Higher,
    Neither,
}

struct Measure {
    name: &'static str,
    meaning: &'static str,
    better: Better,
    /// `None` if it needs labels, and there are too few.
    value: fn(&Comparison) -> Option<f32>,
}

const RATE_REDUCTION: &str =
    "The share of correct answers lost by going from the features to the map. Zero if the map has more";

/// Only those that bear on the labels have a winner.
const MEASURES: [Measure; 7] = [
    Measure {
        name: "Labels right (3-NN)",
        meaning: "Leave-one-out, on your labels. It compares features and is no estimate for new images",
        better: Better::Higher,
        value: |comparison| Some(comparison.labelled?.accuracy),
    },
    Measure {
        name: "Mixed nodes",
        meaning: "Nodes with labels of more than one class",
        better: Better::Lower,
        value: |comparison| Some(comparison.labelled?.mixed_nodes),
    },
    Measure {
        name: "Quantisation error",
        meaning: "How far samples are from their nodes, against their spread",
        better: Better::Neither,
        value: |comparison| Some(comparison.quantisation_error),
    },
    Measure {
        name: "Topographic error",
        meaning: "Samples whose two best nodes do not touch",
        better: Better::Neither,
        value: |comparison| Some(comparison.topographic_error),
    },
    Measure {
        name: "Residual variance",
        meaning: "What the Isomap's plane leaves out",
        better: Better::Neither,
        value: |comparison| Some(comparison.isomap.residual_variance),
    },
    Measure {
        name: "Lost on the SOM (CRR)",
        meaning: RATE_REDUCTION,
        better: Better::Neither,
        value: |comparison| Some(comparison.labelled?.som_reduction.max(0.0)),
    },
    Measure {
        name: "Lost on the Isomap (CRR)",
        meaning: RATE_REDUCTION,
        better: Better::Neither,
        value: |comparison| Some(comparison.labelled?.isomap_reduction.max(0.0)),
    },
];

/// Marks the figures in which none of `all` is better.
pub fn view(own: &Comparison, all: &[&Comparison], unit: Unit) -> AnyView {
    let row = |measure: &Measure| {
        let value = (measure.value)(own)?;
        let mut others = all.iter().filter_map(|other| (measure.value)(other));
        let is_best = match measure.better {
            Better::Lower => !others.any(|other| other < value),
            Better::Higher => !others.any(|other| other > value),
            Better::Neither => false,
        };
        Some(view! {
            <div title=measure.meaning>
                <dt>{measure.name}</dt>
                <dd class:best=is_best>{percent(Some(value))}</dd>
            </div>
        })
    };
    let patch_size = unit.patch_side().map(|side| {
        view! {
            <div title="The size that these features were scored at, and that the project gets with them">
                <dt>"Patch size"</dt>
                <dd>{format!("{side} px")}</dd>
            </div>
        }
    });
    view! {
        <dl class="measures">{patch_size}{MEASURES.iter().filter_map(row).collect_view()}</dl>
        {own.labelled.is_none().then(|| hint("Label two classes to see accuracy too."))}
    }
    .into_any()
}
