//! Applies the model to one input, and writes the files of its pages.

use super::journal::Done;
use crate::args::PredictArgs;
use crate::inputs::{self, Input};
use crate::output::{warn, write_atomically, write_file};
use anyhow::{Context, Result};
use std::path::PathBuf;
use textonic::exchange::measurements::{self, ImageSummary};
use textonic::exchange::{heat, names, outlines, predictions, renders};
use textonic::imaging::{self, Header, Mask};
use textonic::labels::{Areas, Class};
use textonic::measure::{Calibration, Geometry, Measurement, ObjectSettings};
use textonic::model::{Answer, Model, Wanted};
use textonic::project::image_title;

pub const MASKS: &str = "masks";
pub const SCORES: &str = "scores";
pub const PROBABILITIES: &str = "probabilities";
pub const OUTLINES: &str = "outlines";
/// Each image's rows of `objects.csv` wait here until all are done.
pub const OBJECT_ROWS: &str = ".textonic-objects";

pub struct Predictor<'a> {
    pub model: &'a Model,
    /// Those of its masks.
    pub classes: &'a [Class],
    pub objects: ObjectSettings,
    pub args: &'a PredictArgs,
}

/// One image of an input.
struct Page<'a> {
    title: &'a str,
    stem: &'a str,
    geometry: Geometry,
}

impl Predictor<'_> {
    pub fn wanted(&self) -> Wanted {
        if self.args.probabilities { Wanted::MaskAndProbabilities } else { Wanted::Mask }
    }

    pub fn classify(&self, input: &Input, stem: &str) -> Result<Done> {
        let model = self.model;
        let bytes = inputs::read(&input.path)?;
        let name = input.path.to_string_lossy();
        let mut headers = imaging::headers(&bytes).with_context(|| name.to_string())?;
        // To a model of grey or colour images, each channel that has a page of its own is an image.
        let is_split = model.config.channels.are_plain();
        if is_split {
            headers = Header::split(&headers);
        }
        let decode = if is_split { imaging::decode_split } else { imaging::decode };
        let mut done = Done::default();
        for (page, header) in headers.iter().enumerate() {
            let report = decode(&bytes, page).and_then(|picture| model.report_with(&picture, self.wanted()));
            let report = report.with_context(|| name.to_string())?;
            let named_page = (headers.len() > 1).then_some(page);
            let title = &image_title(&name, named_page);
            if let Some(warning) = &report.warning {
                warn(title, warning);
            }
            done.rows.push(predictions::row(model, &name, named_page, &report));
            let stem = &named_page.map_or(stem.into(), |page| names::page_stem(stem, &input.relative, page));
            let geometry = Geometry {
                area: model.area_in(header.width, header.height),
                calibration: Calibration::of(header).or(self.args.pixel_size.and_then(Calibration::typed)),
                georeference: header.georeference.clone(),
            };
            let page = Page { title, stem, geometry };
            if self.args.probabilities {
                write_atomically(&self.path(PROBABILITIES, &page, "tif", &mut done), |out| {
                    Ok(renders::write_probabilities(out, &report.probabilities, self.classes, &page.geometry)?)
                })?;
            }
            drop(report.probabilities);
            match report.answer {
                Answer::Class(_) => {}
                Answer::Mask(mask) => self.write_mask(&mask, &report.areas, &page, &mut done)?,
                Answer::Inspection(inspection) => {
                    let mask = inspection.mask();
                    self.write_mask(&mask, &Areas::of(&mask, self.classes), &page, &mut done)?;
                    write_file(&self.path(SCORES, &page, "tif", &mut done), &heat::scores_tiff(&inspection)?)?;
                }
            }
        }
        Ok(done)
    }

    /// Notes the file as one of the input's.
    fn path(&self, folder: &str, page: &Page, extension: &str, done: &mut Done) -> PathBuf {
        let path = self.args.output.join(folder).join(format!("{}.{extension}", page.stem));
        done.files.push(path.clone());
        path
    }

    /// With what is measured in it.
    fn write_mask(&self, mask: &Mask, pixels: &Areas, page: &Page, done: &mut Done) -> Result<()> {
        let classes = self.classes;
        let geometry = &page.geometry;
        write_file(&self.path(MASKS, page, "png", done), &renders::palette_png(mask, classes)?)?;
        if let Some(map) = &geometry.georeference {
            write_file(&self.path(MASKS, page, "tif", done), &renders::palette_geotiff(mask, classes, map)?)?;
        }
        if !self.args.objects && !self.args.outlines {
            return Ok(());
        }
        let ids = Class::mask_ids(classes);
        let measurement = Measurement::of(mask, &ids, geometry, &self.objects);
        if self.args.outlines {
            let path = self.path(OUTLINES, page, outlines::EXTENSION, done);
            write_atomically(&path, |out| Ok(outlines::write(out, &measurement, classes, geometry)?))?;
        }
        if self.args.objects {
            let objects = &measurement.objects;
            if !objects.is_empty() {
                let path = self.path(OBJECT_ROWS, page, "csv", done);
                write_atomically(&path, |out| {
                    Ok(measurements::write_objects(out, page.title, classes, objects, geometry)?)
                })?;
                done.object_rows.push(path);
            }
            let summary = ImageSummary {
                image: page.title,
                classes,
                pixels,
                areas: &geometry.areas(mask, &ids),
                objects,
                settings: &self.objects,
                calibration: geometry.calibration,
            };
            done.area_rows.extend(summary.rows());
        }
        Ok(())
    }
}
