//! Objects and areas from masks that were kept, so that another option or pixel size needs no model.

use super::{Emitter, Host, Job, Part, Span, decode, encode};
use crate::exchange::{measurements, outlines};
use crate::imaging::Mask;
use crate::imaging::mask::stretches;
use crate::labels::Class;
use crate::measure::{Geometry, Measurement, Object, ObjectSettings};
use crate::{Context, Result};
use serde::{Deserialize, Serialize};
use std::io::Write;

/// A mask in run lengths.
#[derive(Serialize, Deserialize)]
pub(super) struct KeptMask {
    size: (usize, usize),
    runs: Vec<(u8, u32)>,
}

impl KeptMask {
    pub fn of(mask: &Mask) -> Self {
        let runs = stretches(&mask.data).map(|(id, stretch)| (id, stretch.len() as u32)).collect();
        Self { size: (mask.width, mask.height), runs }
    }

    fn restore(self) -> Mask {
        let (width, height) = self.size;
        let mut data = Vec::with_capacity(width * height);
        for (id, len) in self.runs {
            data.resize(data.len() + len as usize, id);
        }
        Mask { width, height, data }
    }
}

#[derive(Serialize, Deserialize)]
pub struct MaskToMeasure {
    /// See [`Product::Kept`](super::exporting::Product::Kept).
    pub mask: Part,
    pub geometry: Geometry,
    /// Places whose ids are wanted.
    pub points: Vec<[f32; 2]>,
}

#[derive(Serialize, Deserialize)]
pub struct Measure {
    pub masks: Vec<MaskToMeasure>,
    /// Of all the classes that the masks may hold.
    pub ids: Vec<u8>,
    pub settings: ObjectSettings,
}

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub objects: Vec<Object>,
    /// See [`Geometry::areas`].
    pub areas: Vec<f64>,
    pub ids_at_points: Vec<u8>,
    /// Where the encoded [`Measurement`] is in the blob.
    pub kept: Span,
}

impl Job for Measure {
    type Output = Vec<Measured>;

    fn run(self, host: &dyn Host) -> Result<Vec<Measured>> {
        let parts: Vec<&Part> = self.masks.iter().map(|own| &own.mask).collect();
        let bytes = host.read_joined(&parts)?;
        let mut rest = &bytes[..];
        let measure = |MaskToMeasure { mask, geometry, points }: &MaskToMeasure| {
            let own = rest.split_off(..mask.size() as usize).unwrap_or_default();
            let mask = decode::<KeptMask>(own)?.restore();
            let measurement = Measurement::of(&mask, &self.ids, geometry, &self.settings);
            let id_at =
                |&[x, y]: &[f32; 2]| mask.at((x as usize).min(mask.width - 1), (y as usize).min(mask.height - 1));
            Ok(Measured {
                kept: host.emit(&encode(&measurement)),
                objects: measurement.objects,
                areas: geometry.areas(&mask, &self.ids),
                ids_at_points: points.iter().map(id_at).collect(),
            })
        };
        self.masks.iter().map(measure).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum ObjectFile {
    /// Rows of `objects.csv`, without its header.
    Rows,
    Outlines,
}

impl ObjectFile {
    /// Returns where it is in the blob.
    pub(super) fn emit(
        self,
        host: &dyn Host,
        title: &str,
        measurement: &Measurement,
        classes: &[Class],
        geometry: &Geometry,
    ) -> Result<Span> {
        let start = host.emit(&[]).start;
        let mut out = Emitter::buffered(host);
        let written = match self {
            Self::Rows => measurements::write_objects(&mut out, title, classes, &measurement.objects, geometry),
            Self::Outlines => outlines::write(&mut out, measurement, classes, geometry),
        };
        written.and_then(|()| out.flush()).about("writing the objects")?;
        Ok(start..host.emit(&[]).end)
    }
}

#[derive(Serialize, Deserialize)]
pub struct MeasuredImage {
    pub title: String,
    /// See [`Measured::kept`].
    pub measurement: Part,
    pub geometry: Geometry,
}

#[derive(Serialize, Deserialize)]
pub struct WriteObjects {
    pub images: Vec<MeasuredImage>,
    pub classes: Vec<Class>,
    pub file: ObjectFile,
}

impl Job for WriteObjects {
    /// For each image.
    type Output = Vec<Span>;

    fn run(self, host: &dyn Host) -> Result<Vec<Span>> {
        let write = |MeasuredImage { title, measurement, geometry }: &MeasuredImage| {
            self.file.emit(host, title, &decode(&host.read(measurement)?)?, &self.classes, geometry)
        };
        self.images.iter().map(write).collect()
    }
}
