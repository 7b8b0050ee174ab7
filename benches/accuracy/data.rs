//! The lists, images and masks of the data folder, and what the engine needs to learn from them.

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use textonic::exchange::label_table::{LabelTable, Row};
use textonic::features::{FeatureConfig, FeatureSource, InMemory, Purpose, pretrained};
use textonic::imaging::mask::{MaskFile, MaskValue, UNLABELLED};
use textonic::imaging::{self, Header, Mask, Picture};
use textonic::labels::Layout;
use textonic::labels::{Class, ClassId, Label, Layer};
use textonic::math::{self, Matrix};
use textonic::model::{Answer, Model, Verdict};
use textonic::train::{Effort, LabelledImage, TrainingSpec};

pub const WEIGHTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/weights/dinov2-small.safetensors");

/// Images, each with its class or its mask.
pub struct List<T> {
    pub pictures: Vec<Picture>,
    pub truths: Vec<T>,
}

pub struct Task<T> {
    pub train: List<T>,
    pub test: List<T>,
    /// A class's id is its index.
    pub classes: Vec<Class>,
}

pub fn list_path(folder: &Path, task: &str, part: &str) -> PathBuf {
    folder.join(format!("tasks/{task}.{part}.csv"))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| path.display().to_string())
}

pub fn picture(path: &Path) -> Result<Picture> {
    imaging::decode(&read(path)?, 0).with_context(|| path.display().to_string())
}

pub fn mask(path: &Path) -> Result<Mask> {
    let file = MaskFile::decode(&read(path)?).with_context(|| path.display().to_string())?;
    let id = |(value, _): &(MaskValue, _)| match *value {
        MaskValue::Id(id @ ..=255) => Ok(id as u8),
        _ => bail!("{}: {value} is not a class number from 0 to 255", path.display()),
    };
    let ids: Vec<u8> = file.values.iter().map(id).try_collect()?;
    Ok(file.pixels.map(|index| ids[usize::from(index)]))
}

fn classes(names: impl IntoIterator<Item = String>) -> Vec<Class> {
    (0..).zip(names).map(|(id, name)| Class::new(id, name, &[])).collect()
}

/// A class for every number up to the greatest in the masks.
pub fn numbered_classes(masks: &[Mask]) -> Vec<Class> {
    let last = masks.iter().flat_map(|mask| &mask.data).filter(|&&id| id != UNLABELLED).max();
    classes((0..=*last.unwrap_or(&0)).map(|id| id.to_string()))
}

fn rows(folder: &Path, task: &str, part: &str) -> Result<Vec<Row>> {
    Ok(LabelTable::parse(&textonic::text::decode(&read(&list_path(folder, task, part))?)?)?.rows)
}

impl<T: Send> List<T> {
    fn read(folder: &Path, rows: &[Row], truth: impl Fn(&str) -> Result<T> + Sync) -> Result<Self> {
        let item = |row: &Row| Ok((picture(&folder.join("tasks").join(&row.image))?, truth(&row.value)?));
        let (pictures, truths) = rows.par_iter().map(item).collect::<Result<_>>()?;
        Ok(Self { pictures, truths })
    }
}

impl Task<ClassId> {
    pub fn of_images(folder: &Path, task: &str) -> Result<Self> {
        let train = rows(folder, task, "train")?;
        let test = rows(folder, task, "test")?;
        let classes = classes(train.iter().map(|row| row.value.clone()).sorted().dedup());
        let id = |name: &str| {
            let class = classes.iter().find(|class| class.name == name);
            Ok(class.with_context(|| format!("{name} is not in the training list"))?.id)
        };
        Ok(Self { train: List::read(folder, &train, id)?, test: List::read(folder, &test, id)?, classes })
    }

    /// The default model of the training images whose class is `wanted`. `all_features` are those of all of them.
    pub fn model(
        &self,
        config: &FeatureConfig,
        all_features: &InMemory,
        wanted: impl Fn(ClassId) -> bool,
    ) -> Result<Model> {
        let layers = all_features.features.iter().zip(&self.train.truths).map(|(image_features, &class)| {
            let Layout { width, height, .. } = image_features.layout;
            (image_features.layout, Layer::filled(width, height, wanted(class).then(|| Label::direct(class))))
        });
        Ok(training_spec(config, &self.classes, layers).train(all_features, Effort::Full)?.model)
    }
}

impl Task<Mask> {
    pub fn of_scenes(folder: &Path, task: &str) -> Result<Self> {
        let list = |part| List::read(folder, &rows(folder, task, part)?, |name| mask(&folder.join("tasks").join(name)));
        let train = list("train")?;
        let test = list("test")?;
        Ok(Self { classes: numbered_classes(&train.truths), train, test })
    }
}

/// What the command and the page choose for these 8-bit pictures, with the network if the run has it.
pub fn default_config(pictures: &[Picture], whole: bool) -> FeatureConfig {
    let header =
        |one: &Picture| Header { width: one.width, height: one.height, colour: one.channels == 3, ..Header::default() };
    let config = FeatureConfig::propose(&pictures.iter().map(header).collect_vec().iter().collect_vec(), whole);
    config.with_network(pretrained::is_installed())
}

pub fn extract(config: &FeatureConfig, pictures: &[Picture], purpose: Purpose) -> Result<InMemory> {
    Ok(InMemory::extract(config, pictures.into(), purpose)?)
}

/// Default training on a layer for each image, every image being a group of its own.
pub fn training_spec(
    config: &FeatureConfig,
    classes: &[Class],
    layers: impl IntoIterator<Item = (Layout, Layer)>,
) -> TrainingSpec {
    let labelled = layers.into_iter().enumerate().filter(|(_, (_, layer))| !layer.is_blank());
    let labelled_images = labelled
        .map(|(image, (layout, layer))| LabelledImage {
            image,
            group: image as u32,
            moment: 0,
            layout,
            layer: layer.into(),
        })
        .collect();
    TrainingSpec {
        config: config.clone(),
        classes: classes.to_vec(),
        labelled_images,
        options: Default::default(),
        painting: None,
    }
}

pub fn layer(mask: &Mask) -> Layer {
    Layer::from_plane(mask, |id| (id != UNLABELLED).then(|| Label::direct(id.into())))
}

pub fn verdicts(model: &Model, images: &InMemory) -> Result<Vec<Verdict>> {
    let verdict = |image: usize| match model.answer(&images.features[image], &|| images.picture(image))? {
        Answer::Class(verdict) => Ok(verdict),
        Answer::Mask(_) | Answer::Inspection(_) => bail!("expected a model of whole images"),
    };
    (0..images.features.len()).into_par_iter().map(verdict).collect()
}

/// How many of the labelled pixels are right.
#[derive(Clone, Copy, Default)]
pub struct Hits {
    right: usize,
    labelled: usize,
}

impl Hits {
    pub fn of(found: &Mask, truth: &Mask) -> Self {
        let mut hits = Self::default();
        for (&found, &truth) in found.data.iter().zip(&truth.data) {
            if truth != UNLABELLED {
                hits.right += usize::from(found == truth);
                hits.labelled += 1;
            }
        }
        hits
    }

    pub fn accuracy(self) -> f64 {
        self.right as f64 / self.labelled as f64
    }
}

impl std::iter::Sum for Hits {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, hits| Self {
            right: sum.right + hits.right,
            labelled: sum.labelled + hits.labelled,
        })
    }
}

/// A row of the features of that spec for each whole picture.
pub fn features(spec: &str, pictures: &[Picture]) -> Result<Matrix> {
    let config = FeatureConfig { features: spec.parse()?, ..FeatureConfig::default() };
    let rows: Vec<_> = pictures.par_iter().map(|picture| config.features_of(picture)).collect::<Result<_, _>>()?;
    Ok(math::stack(&rows, config.spec().dims()))
}
