//! Each image's result at full size, and the files that are made of it.

use crate::Result;
use crate::exchange::coco::{self, Annotated};
use crate::exchange::{heat, names, predictions, renders};
use crate::features::FeatureSource;
use crate::imaging::{self, Mask, Picture};
use crate::jobs::{FeatureStore, Host, Job, ModelPart, Original, Span};
use crate::labels::{Areas, Class, EmptyPixels, IGNORED, Layer, Layout, check_mask_ids, counted_pixels, final_mask};
use crate::learn::ranking::{self, Thresholds};
use crate::math::Matrix;
use crate::model::{Answer, Inspection, Model, Report, Segmenting};
use crate::project::image_title;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;
use strum::{Display, EnumString, VariantArray};

/// A kind of file for each image. The name is that of its folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::unknown_name::<Self>)]
pub enum Product {
    Masks,
    Ids,
    PerClass,
    Overlays,
    Patches,
    Coco,
    /// Of a model that finds defects.
    Scores,
}

/// An image to render.
#[derive(Clone, Serialize, Deserialize)]
pub struct Subject {
    pub name: String,
    /// What its files are called, before their extension.
    pub stem: String,
    pub original: Original,
    /// Whether its file has several pages.
    pub is_paged: bool,
    pub labels: Option<Arc<Layer>>,
}

/// Where the results come from.
#[derive(Serialize, Deserialize)]
pub enum Basis {
    Model {
        model: ModelPart,
        /// The subjects' features. Without it they are new images, and their features are made here.
        store: Option<Box<FeatureStore>>,
    },
    /// The subjects' labels alone, with the layout of each.
    Labels(Vec<Layout>),
}

/// Gives a result for each subject. One that fails gets an error of its own, and the others go on.
#[derive(Serialize, Deserialize)]
pub struct Render {
    pub subjects: Vec<Subject>,
    pub basis: Basis,
    /// All that the masks may hold: the model's, and those of the labels that go over its result.
    pub classes: Vec<Class>,
    pub products: Vec<Product>,
    pub thresholds: Thresholds,
    /// Under the overlays.
    pub shown_channels: Vec<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rendered {
    /// Paths, and where their bytes are in the blob.
    pub files: Vec<(String, Span)>,
    /// Its row of `predictions.csv`.
    pub row: Vec<String>,
    pub areas: Areas,
    /// Why the result is in doubt.
    pub warning: Option<String>,
    /// For each class of the model, its score for search.
    pub scores: Vec<f32>,
    pub annotated: Option<Annotated>,
}

impl Job for Render {
    type Output = Vec<Result<Rendered>>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let renderers = self.subjects.iter().enumerate().map(|(index, subject)| Renderer {
            job: &self,
            host,
            index,
            subject,
            picture: OnceCell::new(),
        });
        Ok(match &self.basis {
            Basis::Model { model, store } => {
                let model = model.load(host)?;
                renderers.map(|renderer| renderer.of_model(&model, store.as_deref())).collect()
            }
            Basis::Labels(layouts) => {
                renderers.zip(layouts).map(|(renderer, layout)| renderer.of_labels(layout)).collect()
            }
        })
    }
}

/// The work on one subject.
struct Renderer<'a> {
    job: &'a Render,
    host: &'a dyn Host,
    index: usize,
    subject: &'a Subject,
    /// Most products need no pixels, so the original is decoded when it is first asked for.
    picture: OnceCell<Result<Picture>>,
}

impl Renderer<'_> {
    fn picture(&self) -> Result<&Picture> {
        self.picture.get_or_init(|| self.subject.original.picture(self.host)).as_ref().map_err(Clone::clone)
    }

    /// Where its file has several.
    fn page(&self) -> Option<usize> {
        self.subject.is_paged.then_some(self.subject.original.id.page as usize)
    }

    fn of_labels(&self, layout: &Layout) -> Result<Rendered> {
        check_mask_ids(&self.job.classes)?;
        let blank = Layer::default();
        self.products(&renders::mask_of_labels(self.subject.labels.as_deref().unwrap_or(&blank), layout), layout)
    }

    fn of_model(&self, model: &Model, store: Option<&FeatureStore>) -> Result<Rendered> {
        let Some(store) = store else {
            let picture = self.picture()?;
            return self.of_report(model, model.report(picture)?, &model.config.layout(picture.width, picture.height));
        };
        let features = store.open(self.host).image_features(self.index)?;
        let layout = &features.layout;
        let original = || self.picture().map(Cow::Borrowed);
        if layout.whole || model.detector.is_some() {
            return self.of_report(model, model.report_on(&features, &original)?, layout);
        }

        let labels = self.subject.labels.as_ref().map(|labels| features.empty.erased_from(labels));
        let labels = labels.as_deref();
        let mut probabilities = model.probabilities(&features, model.detail);
        let size = (layout.width, layout.height);
        let image = Segmenting {
            features: &features,
            probabilities: &probabilities,
            detail: model.detail,
            original: &original,
        };
        let mut mask = model.segment(&image, size)?;
        if let Some(labels) = labels {
            mask = final_mask(mask, labels, layout);
        }
        clear_uncounted(&mut probabilities, labels, &features.empty, layout);
        let counted = counted_pixels(labels, layout) - features.empty.count_in(layout.area);
        let areas = Areas { counted, ..Areas::of(&mask, &self.job.classes) };
        let report = Report { answer: Answer::Mask(mask), areas, warning: model.warning(&features) };
        let scores = ranking::scores(&probabilities, layout.grid.cols(), self.job.thresholds);
        Ok(Rendered { scores, ..self.of_report(model, report, layout)? })
    }

    fn of_report(&self, model: &Model, report: Report, layout: &Layout) -> Result<Rendered> {
        let row = predictions::row(model, &self.subject.name, self.page(), &report);
        let products = match &report.answer {
            Answer::Mask(mask) => self.products(mask, layout)?,
            Answer::Class(_) => Rendered::default(),
            Answer::Inspection(inspection) => self.products_of_part(inspection)?,
        };
        Ok(Rendered { row, areas: report.areas, warning: report.warning, ..products })
    }

    fn products_of_part(&self, inspection: &Inspection) -> Result<Rendered> {
        let mut files = Vec::new();
        for product in &self.job.products {
            let (extension, bytes) = match product {
                Product::Masks => ("png", renders::palette_png(&inspection.mask(), &Inspection::mask_classes())?),
                Product::Overlays => {
                    ("jpg", heat::overlay_jpeg(&self.picture()?.shown(&self.job.shown_channels), inspection)?)
                }
                Product::Scores => ("tif", heat::scores_tiff(inspection)?),
                Product::Ids | Product::PerClass | Product::Patches | Product::Coco => continue,
            };
            files.push((format!("{product}/{}.{extension}", self.subject.stem), self.host.emit(&bytes)));
        }
        Ok(Rendered { files, ..Rendered::default() })
    }

    fn products(&self, mask: &Mask, layout: &Layout) -> Result<Rendered> {
        let classes = &self.job.classes;
        let stem = &self.subject.stem;
        let folders = names::distinct(classes.iter().map(|class| names::safe_part(&class.name)));
        let mut files = Vec::new();
        let mut annotated = None;
        for &product in &self.job.products {
            let mut add =
                |path: String, bytes: Vec<u8>| files.push((format!("{product}/{path}"), self.host.emit(&bytes)));
            match product {
                Product::Masks => add(format!("{stem}.png"), renders::palette_png(mask, classes)?),
                Product::Scores => {}
                Product::Ids => add(format!("{stem}.png"), renders::id_png(mask)?),
                Product::Overlays => {
                    let shown = self.picture()?.shown(&self.job.shown_channels);
                    add(format!("{stem}.jpg"), renders::overlay_jpeg(&shown, mask, classes)?);
                }
                Product::Coco => annotated = Some(coco::annotate(image_title(&self.subject.name, self.page()), mask)),
                Product::PerClass => {
                    for (class, folder) in classes.iter().zip(&folders) {
                        add(format!("{folder}/{stem}.png"), renders::class_png(mask, class)?);
                    }
                }
                Product::Patches => {
                    let picture = self.picture()?;
                    let range = picture.intensity_range();
                    for (rect, class) in renders::patch_classes(mask, layout, classes) {
                        let patch = picture.cropped(rect);
                        let path = format!("{}/{stem}_x{}_y{}", folders[class], rect.x, rect.y);
                        if patch.bands.is_empty() {
                            add(format!("{path}.png"), imaging::encode_png(&patch, range)?);
                        } else {
                            add(format!("{path}.tif"), imaging::encode_tiff(&patch, None)?);
                        }
                    }
                }
            }
        }
        Ok(Rendered { files, annotated, ..Rendered::default() })
    }
}

/// Nothing is found in a patch that is ignored or empty.
fn clear_uncounted(probabilities: &mut Matrix, labels: Option<&Layer>, empty: &EmptyPixels, layout: &Layout) {
    let patch_labels = labels.map(|labels| labels.patch_labels(layout)).unwrap_or_default();
    let ignored = patch_labels.into_iter().positions(|label| label.is_some_and(|label| label.class == IGNORED));
    for patch in ignored.chain(empty.patches().iter().map(|&patch| patch as usize)) {
        probabilities.row_mut(patch).fill(0.0);
    }
}
