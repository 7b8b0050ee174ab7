//! Each image's result at full size, and the files that are made of it.

use crate::Result;
use crate::exchange::coco::{self, Annotated};
use crate::exchange::measurements::ImageSummary;
use crate::exchange::{heat, names, outlines, predictions, renders};
use crate::features::FeatureSource;
use crate::imaging::mask::UNLABELLED;
use crate::imaging::{self, Mask, Picture, Plane};
use crate::jobs::measuring::{KeptMask, ObjectFile};
use crate::jobs::{FeatureStore, Host, Job, ModelPart, Original, Span, encode};
use crate::labels::{
    Areas, Class, EmptyPixels, IGNORED, Layer, Layout, check_mask_ids, counted_pixels, final_mask, overrides,
};
use crate::learn::prediction::Prediction;
use crate::learn::ranking::{self, Thresholds};
use crate::math::Matrix;
use crate::measure::{Geometry, Measurement, ObjectSettings, largest_objects};
use crate::model::{Answer, Inspection, Model, Probabilities, Report, Segmentation, Segmenting, Wanted};
use crate::project::image_title;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use std::borrow::Cow;
use std::cell::{LazyCell, OnceCell};
use std::sync::Arc;
use strum::{Display, EnumString, VariantArray};

/// What is made of each image. The name of a kind of file is that of its folder.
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
    Probabilities,
    Outlines,
    /// [`Rendered::object_rows`] and [`Rendered::area_rows`].
    Objects,
    /// [`Rendered::kept`] and [`Rendered::largest_objects`].
    Kept,
    /// [`Rendered::picture`], for a list or for a report.
    Thumbnail,
    Figure,
}

/// The long sides of those two, in pixels.
const THUMBNAIL_SIDE: usize = 240;
const FIGURE_SIDE: usize = 900;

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
    pub geometry: Geometry,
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
    pub objects: ObjectSettings,
}

/// An answer that is no mask.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Finding {
    Class(Prediction),
    Part { score: f32, flaws: usize },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rendered {
    /// Paths, and where their bytes are in the blob.
    pub files: Vec<(String, Span)>,
    /// Its row of `predictions.csv`.
    pub row: Vec<String>,
    pub areas: Areas,
    pub finding: Option<Finding>,
    /// Why the result is in doubt.
    pub warning: Option<String>,
    /// For each class of the model, its score for search.
    pub scores: Vec<f32>,
    pub annotated: Option<Annotated>,
    /// For each class, those of its pixels that are direct labels.
    pub labelled_pixels: Vec<u64>,
    pub object_rows: Option<Span>,
    pub area_rows: Vec<Vec<String>>,
    /// The mask, for [`Measure`](crate::jobs::measuring::Measure).
    pub kept: Option<Span>,
    pub largest_objects: Vec<u32>,
    /// A JPEG of the image with its result.
    pub picture: Option<Span>,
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
        let mask = renders::mask_of_labels(self.subject.labels.as_deref().unwrap_or(&blank), layout);
        self.products(&mask, &Areas::of(&mask, &self.job.classes), layout)
    }

    fn of_model(&self, model: &Model, store: Option<&FeatureStore>) -> Result<Rendered> {
        let has_probabilities = self.job.products.contains(&Product::Probabilities);
        let wanted = if has_probabilities { Wanted::MaskAndProbabilities } else { Wanted::Mask };
        let Some(store) = store else {
            let picture = self.picture()?;
            let area = model.area_in(picture.width, picture.height);
            let layout = Layout { area, ..model.config.layout(picture.width, picture.height) };
            return self.of_report(model, model.report_with(picture, wanted)?, &layout);
        };
        let features = store.open(self.host).image_features(self.index)?;
        let layout = &features.layout;
        let original = || self.picture().map(Cow::Borrowed);
        if layout.whole || model.detector.is_some() {
            return self.of_report(model, model.report_on(&features, &original, wanted)?, layout);
        }

        let labels = self.subject.labels.as_ref().map(|labels| features.empty.erased_from(labels));
        let labels = labels.as_deref();
        let mut probabilities = model.probabilities(&features, model.detail);
        let image = Segmenting {
            features: &features,
            probabilities: &probabilities,
            detail: model.detail,
            original: &original,
        };
        let Segmentation { mut mask, probabilities: mut of_pixels } = model.segmentation(&image, wanted)?;
        let classes = &self.job.classes;
        let mut labelled_pixels = vec![0; classes.len()];
        if has_probabilities {
            of_pixels.0.resize_with(classes.len(), || Plane::filled(layout.width, layout.height, 0));
        }
        if let Some(labels) = labels {
            mask = final_mask(mask, labels, layout);
            for (rect, label) in overrides(labels, layout) {
                let place = classes.iter().position(|class| class.id == label.class);
                of_pixels.overrule(rect, place);
                place.inspect(|&place| labelled_pixels[place] += rect.pixels());
            }
        }
        clear_uncounted(&mut probabilities, labels, &features.empty, layout);
        let counted = counted_pixels(labels, layout) - features.empty.count_in(layout.area);
        let areas = Areas { counted, ..Areas::of(&mask, &self.job.classes) };
        let report =
            Report { answer: Answer::Mask(mask), areas, warning: model.warning(&features), probabilities: of_pixels };
        let scores = ranking::scores(&probabilities, layout.grid.cols(), self.job.thresholds);
        Ok(Rendered { scores, labelled_pixels, ..self.of_report(model, report, layout)? })
    }

    fn of_report(&self, model: &Model, report: Report, layout: &Layout) -> Result<Rendered> {
        let row = predictions::row(model, &self.subject.name, self.page(), &report);
        let probabilities = self.file_of_probabilities(report.probabilities)?;
        let mut products = match &report.answer {
            Answer::Mask(mask) => self.products(mask, &report.areas, layout)?,
            Answer::Class(verdict) => {
                let class = model.classes[verdict.class].id;
                let prediction = Prediction { class, confidence: verdict.confidence, is_unknown: verdict.unknown };
                Rendered { finding: Some(Finding::Class(prediction)), ..Rendered::default() }
            }
            Answer::Inspection(inspection) => self.products_of_part(inspection)?,
        };
        products.files.extend(probabilities);
        let picture = self.small_picture(&report.answer)?;
        Ok(Rendered { row, areas: report.areas, warning: report.warning, picture, ..products })
    }

    fn file_of_probabilities(&self, probabilities: Probabilities) -> Result<Option<(String, Span)>> {
        if probabilities.0.is_empty() {
            return Ok(None);
        }
        let floats = probabilities.0.iter().map(|plane| size_of::<f32>() * plane.data.len()).sum::<usize>();
        // With room for its tags, as growing would double it.
        let mut file = std::io::Cursor::new(Vec::with_capacity(floats + (1 << 20)));
        renders::write_probabilities(&mut file, &probabilities, &self.job.classes, &self.subject.geometry)?;
        Ok(Some((format!("{}/{}.tif", Product::Probabilities, self.subject.stem), self.host.emit(file.get_ref()))))
    }

    fn small_picture(&self, answer: &Answer) -> Result<Option<Span>> {
        let sides = [(Product::Thumbnail, THUMBNAIL_SIDE), (Product::Figure, FIGURE_SIDE)];
        let Some((_, side)) = sides.into_iter().find(|(product, _)| self.job.products.contains(product)) else {
            return Ok(None);
        };
        let shown = self.picture()?.shown(&self.job.shown_channels);
        let small = shown.shrunk_for(shown.width.max(shown.height), side);
        let reduced =
            |mask: &Mask| renders::overlay_jpeg(&small, &mask.sampled(small.width, small.height), &self.job.classes);
        let jpeg = match answer {
            Answer::Mask(mask) => reduced(mask)?,
            Answer::Inspection(inspection) => {
                reduced(&inspection.mask().map(|id| if id == 0 { UNLABELLED } else { id }))?
            }
            Answer::Class(_) => imaging::encode_jpeg(&small)?,
        };
        Ok(Some(self.host.emit(&jpeg)))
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
                _ => continue,
            };
            files.push((format!("{product}/{}.{extension}", self.subject.stem), self.host.emit(&bytes)));
        }
        let finding = Some(Finding::Part { score: inspection.score, flaws: inspection.flaws.len() });
        Ok(Rendered { files, finding, ..Rendered::default() })
    }

    fn products(&self, mask: &Mask, pixels: &Areas, layout: &Layout) -> Result<Rendered> {
        let classes = &self.job.classes;
        let stem = &self.subject.stem;
        let folders = names::distinct(classes.iter().map(|class| names::safe_part(&class.name)));
        let mut files = Vec::new();
        let mut rendered = Rendered::default();
        let title = image_title(&self.subject.name, self.page());
        let geometry = &Geometry { area: layout.area, ..self.subject.geometry.clone() };
        let ids = Class::mask_ids(classes);
        let measurement = LazyCell::new(|| Measurement::of(mask, &ids, geometry, &self.job.objects));
        let emit = |file: ObjectFile| file.emit(self.host, &title, &measurement, classes, geometry);
        for &product in &self.job.products {
            let mut add =
                |path: String, bytes: Vec<u8>| files.push((format!("{product}/{path}"), self.host.emit(&bytes)));
            match product {
                Product::Masks => {
                    add(format!("{stem}.png"), renders::palette_png(mask, classes)?);
                    if let Some(map) = &geometry.georeference {
                        add(format!("{stem}.tif"), renders::palette_geotiff(mask, classes, map)?);
                    }
                }
                Product::Outlines => {
                    files.push((format!("{product}/{stem}.{}", outlines::EXTENSION), emit(ObjectFile::Outlines)?));
                }
                Product::Objects => {
                    rendered.object_rows = Some(emit(ObjectFile::Rows)?);
                    let summary = ImageSummary {
                        image: &title,
                        classes,
                        pixels,
                        areas: &geometry.areas(mask, &ids),
                        objects: &measurement.objects,
                        settings: &self.job.objects,
                        calibration: geometry.calibration,
                    };
                    rendered.area_rows = summary.rows();
                }
                Product::Kept => {
                    rendered.kept = Some(self.host.emit(&encode(&KeptMask::of(mask))));
                    rendered.largest_objects = largest_objects(mask, &ids);
                }
                Product::Scores | Product::Probabilities | Product::Thumbnail | Product::Figure => {}
                Product::Ids => add(format!("{stem}.png"), renders::id_png(mask)?),
                Product::Overlays => {
                    let shown = self.picture()?.shown(&self.job.shown_channels);
                    add(format!("{stem}.jpg"), renders::overlay_jpeg(&shown, mask, classes)?);
                }
                Product::Coco => rendered.annotated = Some(coco::annotate(title.clone(), mask)),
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
        Ok(Rendered { files, ..rendered })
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
