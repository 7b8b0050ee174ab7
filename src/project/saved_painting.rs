//! The JSON of a project's `painted` record. The names here are the format, and do not follow the engine's.

use super::saved_settings::SavedRecipe;
use crate::features::FeatureTransform;
use crate::maps::{Lattice, Som};
use crate::math::{Matrix, Standardiser};
use crate::model::FittedSom;
use crate::train::PaintedMap;
use crate::{Context, Result};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct SavedPainting {
    recipe: SavedRecipe,
    atlas: SavedAtlas,
    classes: Vec<Option<u16>>,
    #[serde(default)]
    superseded: bool,
}

#[derive(Serialize, Deserialize)]
struct SavedAtlas {
    lens: SavedLens,
    som: SavedSom,
}

#[derive(Serialize, Deserialize)]
struct SavedLens {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    baselines: Vec<[usize; 2]>,
    columns: Option<Vec<usize>>,
    rest: bool,
    scaler: Option<SavedScaler>,
}

#[derive(Serialize, Deserialize)]
struct SavedScaler {
    centre: Vec<f32>,
    gain: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
struct SavedSom {
    lattice: SavedLattice,
    distance: String,
    codebook: SavedMatrix,
}

#[derive(Serialize, Deserialize)]
struct SavedLattice {
    width: usize,
    height: usize,
    topology: String,
}

#[derive(Serialize, Deserialize)]
struct SavedMatrix {
    /// Always 1.
    v: u8,
    dim: [usize; 2],
    data: Vec<f32>,
}

impl SavedPainting {
    pub fn of(painting: &PaintedMap) -> Self {
        let FittedSom { transform, som } = &*painting.fitted_som;
        let lens = SavedLens {
            columns: transform.columns.clone(),
            baselines: transform.baselines.clone(),
            rest: transform.rest,
            scaler: transform.scaler.clone().map(|scaler| SavedScaler { centre: scaler.centre, gain: scaler.gain }),
        };
        let Lattice { width, height, topology } = som.lattice;
        let som = SavedSom {
            lattice: SavedLattice { width, height, topology: topology.to_string() },
            distance: som.distance.to_string(),
            codebook: SavedMatrix {
                v: 1,
                dim: som.codebook.dim().into(),
                data: som.codebook.iter().copied().collect(),
            },
        };
        Self {
            recipe: SavedRecipe::of(&painting.config.resolved()),
            atlas: SavedAtlas { lens, som },
            classes: painting.classes.clone(),
            superseded: painting.is_superseded,
        }
    }

    pub fn restore(mut self) -> Result<PaintedMap> {
        // A codebook stays in the features that it was trained in, whatever `auto` comes to mean.
        if self.recipe.features == "auto" {
            self.recipe.features = if self.recipe.patch.is_some() { "scene" } else { "material" }.into();
        }
        let SavedAtlas { lens, som } = self.atlas;
        let transform = FeatureTransform {
            baselines: lens.baselines,
            columns: lens.columns,
            rest: lens.rest,
            scaler: lens.scaler.map(|scaler| Standardiser { centre: scaler.centre, gain: scaler.gain }),
        };
        let SavedLattice { width, height, topology } = som.lattice;
        let som = Som {
            lattice: Lattice { width, height, topology: topology.parse()? },
            distance: som.distance.parse()?,
            codebook: Matrix::from_shape_vec(som.codebook.dim, som.codebook.data).about("the codebook")?,
        };
        Ok(PaintedMap {
            config: self.recipe.restore()?,
            fitted_som: Arc::new(FittedSom { transform, som }),
            classes: self.classes,
            is_superseded: self.superseded,
        })
    }
}
