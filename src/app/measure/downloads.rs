//! The measurements as files. They are made from what is on the screen, and not measured again.

use super::measurements::{MeasuredImage, Measurements};
use super::state::MeasureTab;
use crate::exports::download::{self, ZipContents};
use crate::exports::rendering::BATCH;
use crate::platform::batches::Batches;
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use textonic::Result;
use textonic::exchange::measurements::{ImageSummary, areas_header};
use textonic::exchange::outlines::EXTENSION;
use textonic::jobs::measuring::{self, ObjectFile, WriteObjects};

const WRITING: &str = "Writing the objects";

/// One for each image.
async fn write(project: OpenProject, task: Task, all: &Measurements, file: ObjectFile) -> Result<Vec<Slice>> {
    let classes = all.classes(project);
    let write = async |batch: Vec<MeasuredImage>| {
        let mut attachments = Attachments::default();
        let image = |image: MeasuredImage| measuring::MeasuredImage {
            title: project.document.title(image.surveyed.id),
            measurement: attachments.add(&image.result.kept),
            geometry: image.geometry.clone(),
        };
        let job = WriteObjects { images: batch.into_iter().map(image).collect(), classes: classes.clone(), file };
        let reply = project.pool.run_for_blob(job, attachments).await?;
        Ok(reply.output.into_iter().map(|span| reply.blob.at(span)).collect())
    };
    Batches::new(all.images(), BATCH, |image| image.result.kept.size())
        .run(task, WRITING, project.pool.size(), write)
        .await
}

pub fn objects(project: OpenProject, tab: MeasureTab) {
    project.tasks.start(WRITING, async move |task| {
        let rows = write(project, task, &*tab.finished().await?, ObjectFile::Rows).await?;
        download::file(project, "-objects.csv", &download::objects_table(&rows));
        Ok(())
    });
}

/// One image's as they are, and those of several in a zip.
pub fn outlines(project: OpenProject, tab: MeasureTab) {
    project.tasks.start(WRITING, async move |task| {
        let all = tab.finished().await?;
        let files = write(project, task, &all, ObjectFile::Outlines).await?;
        if let [only] = &files[..] {
            download::file(project, &format!("-outlines.{EXTENSION}"), only);
            return Ok(());
        }
        let paths = all.images().map(|image| format!("outlines/{}.{EXTENSION}", image.surveyed.stem));
        download::zip(
            project,
            task,
            "-outlines.zip",
            ZipContents { texts: Vec::new(), files: paths.zip(files).collect() },
        )
        .await
    });
}

pub fn areas(project: OpenProject, tab: MeasureTab) {
    project.tasks.start("Writing the areas", async move |_| {
        let all = tab.finished().await?;
        let classes = all.classes(project);
        let rows = |image: MeasuredImage| {
            let summary = ImageSummary {
                image: &project.document.title(image.surveyed.id),
                classes: &classes,
                pixels: &image.surveyed.areas,
                areas: &image.result.areas,
                objects: &all.objects[image.result.objects.clone()],
                settings: &all.inputs.settings,
                calibration: image.geometry.calibration,
            };
            summary.rows()
        };
        download::text(project, "-areas.csv", &download::csv(areas_header(), all.images().flat_map(rows)));
        Ok(())
    });
}
