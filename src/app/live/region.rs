//! Changing the region and the scale, which belong to the opened model file or else to the project.

use super::recording;
use super::state::LiveTab;
use crate::platform::tasks::SILENT;
use crate::project::{OpenProject, OpenedModel};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::Result;
use textonic::features::Scale;
use textonic::imaging::{Framing, Region};
use textonic::project::Document;

/// Up to this ratio of two regions' sides, a texture looks the same through both.
const SAME_SIZE_RATIO: f64 = 1.15;

pub fn set_region(project: OpenProject, tab: LiveTab, region: Option<Region>) {
    let old = tab.saved_framing.get();
    let new = on_picture_in_view(tab, Framing { region, ..old });
    commit(project, "Change the region", new);
    let rescales = |framing| rescales_recordings(&project.document.content.read(), framing);
    if project.opened_model.read().is_none() && rescales(new) {
        let old = tab.taught_framing.get_value().filter(|_| rescales(old)).unwrap_or(old);
        tab.taught_framing.set_value(Some(old));
        project.notices.offer(
            "The frames were recorded through a region of another size, so the same material now looks finer or \
             coarser. Record each class again, or put the region back.",
            "Put it back",
            move || commit_to_project(project, "Change the region", old),
        );
    }
}

pub fn set_zoom(project: OpenProject, tab: LiveTab, zoom: f32) {
    let framing = Framing { zoom: Some(zoom).filter(|&zoom| zoom != 1.0), ..tab.saved_framing.get() };
    commit(project, "Change the camera's scale", on_picture_in_view(tab, framing));
}

/// Notes the size of the picture that comes into view. A region that was set before any was seen takes it on.
pub async fn note_size(project: OpenProject, tab: LiveTab, size: [usize; 2]) -> Result<()> {
    tab.source.picture_size.set(Some(size));
    let framing = tab.saved_framing.get();
    if framing.is_whole() || framing.frame_size.is_some() {
        return Ok(());
    }
    let framing = on_picture_in_view(tab, framing);
    if project.opened_model.read().is_some() {
        return reframe_model_file(project, framing).await;
    }
    amend(project, framing);
    Ok(())
}

/// Frames that are taught through the region are the ones that it is for, whichever it was first set on.
pub fn note_teaching(project: OpenProject, tab: LiveTab) {
    let old = tab.saved_framing.get();
    let new = on_picture_in_view(tab, old);
    if !tab.framing().is_whole() && new != old {
        amend(project, new);
    }
}

fn on_picture_in_view(tab: LiveTab, framing: Framing) -> Framing {
    Framing { frame_size: tab.source.picture_size.get().or(framing.frame_size), ..framing }
}

fn amend(project: OpenProject, framing: Framing) {
    let record = project.document.content.read().change_settings(|settings| settings.framing = framing);
    project.document.amend(vec![record]);
}

fn commit(project: OpenProject, title: &str, framing: Framing) {
    if project.opened_model.read().is_some() {
        project.tasks.start(SILENT, async move |_| reframe_model_file(project, framing).await);
    } else {
        commit_to_project(project, title, framing);
    }
}

fn commit_to_project(project: OpenProject, title: &str, framing: Framing) {
    project.document.commit(title, |document| [document.change_settings(|settings| settings.framing = framing)]);
}

async fn reframe_model_file(project: OpenProject, framing: Framing) -> Result<()> {
    let Some(opened) = project.opened_model.get() else { return Ok(()) };
    let model = Arc::new(opened.model.framed(project.pool, framing).await?);
    // It may have been closed meanwhile.
    if project.opened_model.read().as_ref() == Some(&opened) {
        project.opened_model.set(Some(OpenedModel { model, ..opened }));
    }
    Ok(())
}

/// Whether frames were recorded, but none through a region of this size, and all are fitted to one size.
fn rescales_recordings(document: &Document, framing: Framing) -> bool {
    let Some([width, height]) = framing.frame_size else { return false };
    let area = framing.area(width, height);
    let side = area.width.max(area.height) as f64;
    let frames = document.included().filter(|(_, entry)| recording::is_frame(entry));
    let mut ratios = frames.map(|(_, entry)| entry.header.width.max(entry.header.height) as f64 / side).peekable();
    document.settings.config.scale != Scale::Native
        && ratios.peek().is_some()
        && ratios.all(|ratio| ratio.max(ratio.recip()) > SAME_SIZE_RATIO)
}
