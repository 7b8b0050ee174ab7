//! Jobs that make the files a person takes away.

use super::{Emitter, FeatureStore, Host, Job, ModelPart, Original, Part, Span, store};
use crate::exchange::bundle::BundleWriter;
use crate::exchange::coco::{self, Annotated};
use crate::exchange::{names, predictions, renders, table};
use crate::features::{FeatureSource, Purpose};
use crate::imaging::{self, Mask, Picture, mask};
use crate::labels::{Class, IGNORED, Layer};
use crate::labels::{Layout, PatchRef};
use crate::learn::ranking::{self, Thresholds};
use crate::model::{Answer, Model};
use crate::{Context, Result, math, work};
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use std::cell::LazyCell;
use std::io::{BufWriter, Write};
use std::sync::Arc;
use strum::{Display, EnumString, VariantArray};

/// A kind of file for each image. The name is that of its folder.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::unknown_name::<Self>)]
pub enum Product {
    Masks,
    Ids,
    PerClass,
    Overlays,
    Patches,
    Coco,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Subject {
    pub name: String,
    /// What its files are called, before their extension.
    pub stem: String,
    pub original: Original,
    /// Whether its file has several pages.
    pub is_paged: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Basis {
    /// The shelf has the subjects' descriptions. Without one they are new images.
    Model(ModelPart, Option<FeatureStore>),
    Labels(Vec<Class>, Vec<(Layout, Arc<Layer>)>),
}

#[derive(Serialize, Deserialize)]
pub struct Render {
    pub subjects: Vec<Subject>,
    pub basis: Basis,
    pub products: Vec<Product>,
    pub thresholds: Thresholds,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rendered {
    /// Paths, and where their bytes are in the blob.
    pub files: Vec<(String, Span)>,
    /// Its row of `predictions.csv`.
    pub row: Vec<String>,
    /// For each class, its pixels and its score for search.
    pub areas: Vec<u64>,
    pub scores: Vec<f32>,
    pub annotated: Option<Annotated>,
}

impl Job for Render {
    type Output = Vec<Result<Rendered>>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let model = if let Basis::Model(part, _) = &self.basis { Some(part.load(host)?) } else { None };
        Ok((0..self.subjects.len()).map(|index| self.render(host, index, model.as_deref())).collect())
    }
}

impl Render {
    fn render(&self, host: &dyn Host, index: usize, model: Option<&Model>) -> Result<Rendered> {
        let subject = &self.subjects[index];
        let decoded = LazyCell::new(|| store::picture(host, &subject.original));
        let picture = || decoded.as_ref().map_err(Clone::clone);
        let mut rendered = Rendered::default();
        let (mask, layout, classes) = match (&self.basis, model) {
            (Basis::Labels(classes, layers), _) => {
                crate::labels::check_mask_ids(classes)?;
                let (layout, layer) = &layers[index];
                let id = |label: Option<crate::labels::Label>| {
                    label.filter(|label| label.class != IGNORED).map_or(mask::UNLABELLED, |label| label.class as u8)
                };
                (layer.to_plane(layout.width, layout.height, id), *layout, classes)
            }
            (Basis::Model(_, store), model) => {
                let model = model.expect("loaded with its basis");
                let image_features = match store {
                    Some(store) => store.open(host).image_features(index)?,
                    None => Arc::new(model.config.extract(picture()?, Purpose::Answering)?),
                };
                let layout = image_features.layout;
                let original = || picture().cloned();
                let answer = if layout.whole {
                    model.answer(&image_features, &original)?
                } else {
                    let probabilities = model.probabilities(&image_features, model.detail);
                    rendered.scores = ranking::scores(&probabilities, layout.grid.cols(), self.thresholds);
                    Answer::Mask(model.segment(
                        &image_features,
                        &probabilities,
                        model.detail,
                        (layout.width, layout.height),
                        &original,
                    )?)
                };
                rendered.row = predictions::row(
                    model,
                    &subject.name,
                    subject.is_paged.then_some(subject.original.0.page as usize),
                    &answer,
                );
                let Answer::Mask(mask) = answer else { return Ok(rendered) };
                (mask, layout, &model.classes)
            }
        };
        let areas = mask::areas(&mask);
        rendered.areas = classes.iter().map(|class| areas[usize::from(class.id)]).collect();
        let folders = names::distinct(classes.iter().map(|class| names::safe_part(&class.name)));
        for &product in &self.products {
            let mut add =
                |path: String, bytes: Vec<u8>| rendered.files.push((format!("{product}/{path}"), host.emit(&bytes)));
            let stem = &subject.stem;
            match product {
                Product::Masks => add(format!("{stem}.png"), renders::palette_png(&mask, classes)?),
                Product::Ids => add(format!("{stem}.png"), renders::id_png(&mask)?),
                Product::Overlays => add(format!("{stem}.jpg"), renders::overlay_jpeg(picture()?, &mask, classes)?),
                Product::Coco => rendered.annotated = Some(coco::annotate(subject.name.clone(), &mask)),
                Product::PerClass => {
                    for (class, folder) in classes.iter().zip(&folders) {
                        add(format!("{folder}/{stem}.png"), renders::class_png(&mask, class)?);
                    }
                }
                Product::Patches => {
                    for (class, name, png) in patches(picture()?, &mask, &layout, classes) {
                        add(format!("{}/{stem}_{name}.png", folders[class]), png?);
                    }
                }
            }
        }
        Ok(rendered)
    }
}

/// Each patch that is mostly of one class, as (that class's index, its corner as a name, a PNG).
fn patches<'a>(
    picture: &'a Picture,
    mask: &'a Mask,
    layout: &'a Layout,
    classes: &'a [Class],
) -> impl Iterator<Item = (usize, String, Result<Vec<u8>>)> {
    let labels = Layer::from_plane(mask, |id| Some(crate::labels::Label::direct(id.into()))).patch_labels(layout);
    let range = picture.intensity_range();
    labels.into_iter().enumerate().filter_map(move |(patch, label)| {
        let class = classes.iter().position(|class| Some(class.id) == label.map(|label| label.class))?;
        let rect = layout.rect(patch);
        Some((class, format!("x{}_y{}", rect.x, rect.y), imaging::encode_png(&picture.cropped(rect), range)))
    })
}

/// The features of the places, or the given coordinates, as an NPY or as a CSV after the given leading cells.
#[derive(Serialize, Deserialize)]
pub struct Features {
    pub store: FeatureStore,
    pub patch_refs: Vec<PatchRef>,
    pub coordinates: Option<Vec<[f32; 2]>>,
    pub captions: Option<Captions>,
}

/// For a CSV: each image's name and layout, and each place's label.
type Captions = (Vec<(String, Layout)>, Vec<String>);

impl Job for Features {
    type Output = ();

    fn run(self, host: &dyn Host) -> Result<()> {
        let store = self.store.open(host);
        let config = &self.store.config;
        let dims = if self.coordinates.is_some() { 2 } else { config.spec().dims() };
        let size = 4_000_000 / dims;
        let blocks = self.patch_refs.chunks(size).enumerate().map(|(index, patch_refs)| match &self.coordinates {
            Some(points) => Ok(math::matrix(points[index * size..][..patch_refs.len()].concat(), 2)),
            None => store.reader().rows(patch_refs, &crate::features::FeatureTransform::first(dims)),
        });
        let mut out = BufWriter::with_capacity(1 << 22, Emitter(host));
        let Some((images, labels)) = &self.captions else {
            return table::write_npy(out, [self.patch_refs.len(), dims], blocks);
        };
        let columns = (0..dims).map(|column| {
            if self.coordinates.is_some() { ["map_x", "map_y"][column].into() } else { format!("f{column}") }
        });
        let header = ["image", "x", "y", "width", "height", "label"].map(String::from).into_iter().chain(columns);
        write!(out, "{}{}", table::BYTE_ORDER_MARK, table::csv([header])).about("writing")?;
        let mut captions = self.patch_refs.iter().zip(labels);
        for block in blocks {
            let block = block?;
            for (values, (patch_ref, label)) in math::rows(&block).zip(&mut captions) {
                let (name, layout) = &images[patch_ref.image as usize];
                let rect = layout.rect(patch_ref.patch as usize);
                let corner = [rect.x, rect.y, rect.width, rect.height].map(|pixels| pixels.to_string());
                let cells = table::csv([[name].into_iter().chain(&corner).chain([label])]);
                let numbers = itertools::Itertools::format(values.iter(), ",");
                writeln!(out, "{},{numbers}", &cells[..cells.len() - 1]).about("writing")?;
            }
        }
        out.flush().about("writing")
    }
}

#[derive(Serialize, Deserialize)]
pub struct Coco(pub Vec<Annotated>, pub Vec<Class>);

impl Job for Coco {
    type Output = ();

    fn run(self, host: &dyn Host) -> Result<()> {
        host.emit(coco::write(&self.0, &self.1).as_bytes());
        Ok(())
    }
}

/// Writes a zip into the blob, one file at a time.
#[derive(Serialize, Deserialize)]
pub struct Zip {
    pub texts: Vec<(String, String)>,
    pub files: Vec<(String, Part)>,
}

impl Job for Zip {
    type Output = ();

    fn run(self, host: &dyn Host) -> Result<()> {
        let mut zip = BundleWriter::new(BufWriter::with_capacity(1 << 22, Emitter(host)));
        self.texts.iter().try_for_each(|(path, text)| zip.add(path, text.as_bytes()))?;
        // Neighbours in one blob are read together, as each read has a price of its own.
        let mut done = 0;
        for run in self.files.chunk_by(|(_, a), (_, b)| {
            a.blob == b.blob && a.span.end == b.span.start && a.span.start >> 22 == b.span.end >> 22
        }) {
            work::report("Writing the zip", done, self.files.len());
            let first = &run[0].1;
            let last = &run[run.len() - 1].1;
            let bytes = host.read(&Part { blob: first.blob, span: first.span.start..last.span.end })?;
            let within = |at: u64| (at - first.span.start) as usize;
            run.iter()
                .try_for_each(|(path, part)| zip.add(path, &bytes[within(part.span.start)..within(part.span.end)]))?;
            done += run.len();
        }
        zip.finish()?.flush().about("writing the zip")
    }
}
