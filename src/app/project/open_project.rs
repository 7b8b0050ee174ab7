//! The open project, and how its parts are wired together.

use super::guide_state::GuideState;
use super::pending_import::ShownImport;
use super::selection::Selection;
use super::view_state::{Tab, ViewState};
use crate::draw::tiles::Tiles;
use crate::platform::network::Network;
use crate::platform::notices::Notices;
use crate::platform::pool::Pool;
use crate::platform::reactive::Scoped;
use crate::platform::tasks::Tasks;
use crate::stages::defects::Defects;
use crate::stages::document::DocumentState;
use crate::stages::features::FeaturePacks;
use crate::stages::headers::settle_headers;
use crate::stages::labels::{LabelsStage, SampleLabels};
use crate::stages::library::{Library, LibraryStage};
use crate::stages::maps::Maps;
use crate::stages::predictions::Predictions;
use crate::stages::preview::{MaskPreview, Viewing, preview_stage};
use crate::stages::refinement::Refinement;
use crate::stages::services::Services;
use crate::stages::shown_channels::follow_shown_channels;
use crate::stages::tokens::TokenCache;
use crate::stages::training::{TrainedModel, Training};
use crate::store::autosave::Autosave;
use crate::store::cache::Cache;
use crate::store::database::Database;
use crate::store::live_log::LiveLog;
use crate::store::loading::Loaded;
use crate::store::originals::Originals;
use crate::store::project_store::ProjectStore;
use leptos::prelude::*;
use std::sync::Arc;
use strum::VariantArray;
use textonic::Result;

/// What the page lends to each project that it opens.
#[derive(Clone, Copy)]
pub struct Page {
    pub pool: Pool,
    pub network: Network,
    pub database: Database,
    pub tab: RwSignal<Tab>,
}

/// A model file, which takes the place of the project's model for the camera and for new images.
#[derive(Clone, PartialEq)]
pub struct OpenedModel {
    pub name: String,
    pub model: Arc<TrainedModel>,
    /// It then differs from its file.
    pub is_repainted: bool,
}

/// A handle to one opening of one project, which is cheap to copy into closures.
///
/// All that it points to belongs to the reactive owner under which it was made, and goes with that. Work on it runs
/// in its [`Tasks`], which are closed first. So a late result or an old notice's button has no way to reach the
/// project that opens next.
#[derive(Clone, Copy)]
pub struct OpenProject {
    pub pool: Pool,
    pub network: Network,
    pub tasks: Tasks,
    pub notices: Notices,

    pub store: ProjectStore,
    pub autosave: Autosave,
    pub cache: Cache,
    pub live_log: LiveLog,

    pub document: DocumentState,
    pub features: FeaturePacks,
    pub tokens: TokenCache,
    pub library: LibraryStage,
    pub refinement: Refinement,
    pub labels: LabelsStage,
    pub maps: Maps,
    pub training: Training,
    pub defects: Defects,
    pub predictions: Predictions,
    pub preview: Memo<Option<Arc<MaskPreview>>>,
    pub tiles: Tiles,

    pub view: ViewState,
    pub selection: Scoped<Selection>,
    /// The sample under the pointer, which the viewer shows in its image.
    pub hovered: Scoped<Option<u32>>,
    /// The sample last clicked, for the inspector and for finding similar ones.
    pub focused: Scoped<Option<u32>>,
    pub guide: GuideState,
    pub pending_import: RwSignal<Option<ShownImport>>,
    /// Held while an import is planned, so that the next one knows of it.
    pub planning: StoredValue<Arc<futures::lock::Mutex<()>>>,
    pub opened_model: RwSignal<Option<OpenedModel>>,
}

/// The project of the view that is being built.
pub fn use_project() -> OpenProject {
    expect_context()
}

impl OpenProject {
    pub fn new(page: Page, loaded: Loaded) -> Self {
        let notices = Notices::default();
        let tasks = Tasks::new(Signal::stored(notices));
        let store = ProjectStore::new(page.database, loaded.listing, loaded.claim);
        let autosave = Autosave::new(store, tasks);
        let cache = Cache::new(store, tasks);
        let live_log = LiveLog::new(store, notices);
        tasks.in_background(live_log.load_alarms());
        let originals = Originals::new(store, autosave, tasks);
        originals.restore(&loaded.original_packs, &loaded.document.files().into_iter().collect());

        let document = DocumentState::new(loaded.document, store, autosave, originals, notices);
        let view = ViewState::new(page.tab, document);
        let image = Signal::derive(move || view.image.get());
        let shown_image = Signal::derive(move || view.image.get().filter(|_| view.is_on(Tab::Label)));
        let shown_map =
            Signal::derive(move || (view.is_on(Tab::Label) && !document.finds_defects()).then(|| view.map_kind.get()));
        // The camera needs the workers, and its tab shows no predictions.
        let wants_predictions = Signal::derive(move || !view.is_on(Tab::Live));

        let services = Services { pool: page.pool, network: page.network, tasks, notices, cache };
        let features = FeaturePacks::new(services, document, loaded.feature_packs);
        let tokens = TokenCache::new(cache, document, loaded.tokens);
        let library = LibraryStage::new(services, document, features, tokens);
        let refinement = Refinement::new(services, document, tokens, library, image);
        let labels = LabelsStage::new(services, document, library);
        let maps = Maps::new(services, document, library, labels, refinement, loaded.map_choice, shown_map);
        let training = Training::new(services, document, library, labels, refinement, image);
        let defects = Defects::new(services, document, library, refinement);
        let viewing =
            Viewing { image: shown_image, part: view.visible_part, dragged_sensitivity: view.dragged_sensitivity };
        // Before the predictions, so that it gets a worker first.
        let preview = preview_stage(services, document, training, viewing);
        let predictions = Predictions::new(services, training, wants_predictions);
        let tiles = Tiles::new(features.previews, tasks);
        follow_shown_channels(services, document, library, tiles);
        settle_headers(services, document);

        Self {
            pool: page.pool,
            network: page.network,
            tasks,
            notices,
            store,
            autosave,
            cache,
            live_log,
            document,
            features,
            tokens,
            library,
            refinement,
            labels,
            maps,
            training,
            defects,
            predictions,
            preview,
            tiles,
            view,
            selection: Scoped::new(move || library.shown()),
            hovered: Scoped::new(move || library.shown()),
            focused: Scoped::new(move || library.shown()),
            guide: GuideState::new(services, document, library, maps, predictions),
            pending_import: RwSignal::default(),
            planning: StoredValue::default(),
            opened_model: RwSignal::default(),
        }
    }

    /// Ends all its work.
    pub fn close(&self) {
        self.tasks.close();
        self.refinement.tasks.close();
    }

    pub fn services(&self) -> Services {
        Services { pool: self.pool, network: self.network, tasks: self.tasks, notices: self.notices, cache: self.cache }
    }

    /// An empty one, and one that finds defects, have one screen in place of the first four. Whole images have no masks to measure.
    pub fn tabs(&self) -> &'static [Tab] {
        match self.document.is_whole() {
            _ if self.document.finds_defects() || !self.document.has_images() => &[Tab::Label, Tab::Live],
            true => &[Tab::Label, Tab::Compare, Tab::Results, Tab::Live],
            false => Tab::VARIANTS,
        }
    }

    /// The latest of its own.
    pub fn model(&self) -> Option<Arc<TrainedModel>> {
        if self.document.finds_defects() { self.defects.model.get() } else { self.training.model.get() }
    }

    /// Waits for the full model of the document as it is now, with the present framing.
    pub async fn finished_model(&self) -> Result<TrainedModel> {
        if !self.document.finds_defects() {
            return self.training.finished().await;
        }
        self.defects.finished().await?.framed(self.pool, self.document.settings.get().framing).await
    }

    /// The current library with its samples' labels, once those have caught up with the document.
    pub async fn labelled_library(&self) -> Result<(Arc<Library>, Arc<SampleLabels>)> {
        let library = self.library.require()?;
        let labels = self.labels.finished().await?;
        self.library.check_unchanged(&library)?;
        Ok((library, labels))
    }

    pub fn has_selection(&self) -> bool {
        !self.selection.with(Selection::is_empty)
    }

    /// The name of the sample's image.
    pub fn title_of_sample(&self, sample: u32) -> String {
        self.library.shown().map_or_else(String::new, |library| self.document.title(library.image_of(sample)))
    }
}
