//! Training: from a document's labels to a model, with every open choice settled on held-out images.

use super::TrainingOptions;
use super::lens::IMAGES_FOR_POSITION;
use super::trainer::Trainer;
use super::{Corpus, Gathered, Grouping, Lens, Lesson, Model, Place, Recipe, Sheet, Source, Watch};
use crate::classify::{Discriminant, Method};
use crate::features::pooling;
use crate::learn::keyframes::{self};
use crate::learn::sffs;
use crate::math::Random;
use crate::project::{Class, Document, Origin, PaintedMap};
use crate::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effort {
    /// A preview within a blink, from a few images that include the one in view.
    Quick {
        visible: Option<usize>,
    },
    /// The classifier in full, without the choices that need held-out images.
    Draft,
    /// The same answers as in full, for testing: without the operator's map.
    Answers,
    Full,
}

pub struct Trained {
    pub model: Model,
    /// What training decided, in sentences.
    pub notes: Vec<String>,
    pub keyframes: Vec<Place>,
}

/// Everything that training needs but the features.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Course {
    pub recipe: Recipe,
    pub classes: Vec<Class>,
    pub lessons: Vec<Lesson>,
    pub options: TrainingOptions,
    /// If there is one, it is the classifier.
    pub painting: Option<PaintedMap>,
}

impl Course {
    pub fn of(document: &Document) -> Self {
        Self {
            recipe: document.settings.recipe.clone(),
            classes: document.classes.clone(),
            lessons: document.lessons(&document.labels),
            options: document.settings.training,
            painting: document.active_painting().cloned(),
        }
    }

    pub fn train(&self, source: &dyn Source, effort: Effort) -> Result<Trained> {
        let (sheets, grouping) = Sheet::of(&self.lessons);
        self.train_on(&sheets, grouping, source, effort)
    }

    pub fn train_on(
        &self,
        sheets: &[Sheet],
        grouping: Grouping,
        source: &dyn Source,
        effort: Effort,
    ) -> Result<Trained> {
        self.options.check(&self.recipe)?;
        if self.recipe.patch.is_some() {
            crate::exchange::renders::check_mask_ids(&self.classes)?;
        }
        let corpus = Corpus { recipe: &self.recipe, source };
        if let Some(painting) = &self.painting {
            return self.of_painting(painting, corpus, sheets, grouping);
        }
        let may_use_position = sheets.iter().map(|sheet| sheet.group).unique().count() >= IMAGES_FOR_POSITION;
        let few = if let (Effort::Quick { visible }, Some(_)) = (effort, self.recipe.patch) {
            Some(few_covering(sheets, visible))
        } else {
            None
        };
        let sheets = few.as_deref().unwrap_or(sheets);
        let mut gathered = Gathered::new(corpus, sheets, self.budget(sheets, effort), self.options.classifier.seed)?;
        let mut trainer = Trainer { course: self, corpus, effort, unreliable: gathered.unreliable, notes: Vec::new() };
        let mut lens = if self.recipe.spec().is_scene() && !may_use_position {
            Lens::first(pooling::LOCAL_DIMS)
        } else {
            Lens::default()
        };
        if let Some(count) = self.options.bins {
            let columns =
                sffs::select(&trainer.seen(&gathered.examples, &lens), count, self.recipe.spec().is_positive());
            lens = Lens { columns: Some(columns), rest: self.recipe.spec().is_histograms(), scaler: None };
        }
        let mut context = None;
        if self.recipe.patch.is_some() && gathered.class_ids.len() > 1 {
            context = trainer.settle_on_held_out_images(&gathered, sheets, &mut lens)?;
        }
        let display = (effort == Effort::Full).then(|| gathered.examples.capped(2000, &mut Random::new(0)));
        if let Some(count) = self.options.keyframes {
            let seen = trainer.seen(&gathered.examples, &trainer.scaled(lens.clone(), &gathered.examples));
            gathered.keep(&keyframes::select(
                &seen,
                count,
                self.options.selection,
                self.recipe.distance(self.options.classifier.distance),
                self.options.classifier.seed,
            )?);
        }
        let (lens, classifier) = trainer.fit_last(&gathered, lens)?;
        let watch = display
            .map(|examples| Watch::fit(&self.recipe, &examples, (&lens, &classifier), sheets.len(), grouping))
            .transpose()?;
        let classes = gathered
            .class_ids
            .iter()
            .filter_map(|&id| self.classes.iter().find(|class| class.id == id))
            .cloned()
            .collect_vec();
        ensure!(classes.len() == classifier.classes, "a label names a class that does not exist");
        let unlabelled = self
            .classes
            .iter()
            .filter(|class| !gathered.class_ids.contains(&class.id))
            .map(|class| &class.name)
            .join(", ");
        trainer.notes.extend(
            (!unlabelled.is_empty())
                .then(|| format!("Never predicted, as nothing is labelled with them: {unlabelled}.")),
        );
        trainer.notes.extend((classes.len() == 1).then(|| {
            "With one class, the model only tells known from unknown. Label a second class to tell them apart.".into()
        }));
        let model = Model {
            recipe: self.recipe.clone(),
            classes,
            detail: self.options.detail,
            lens,
            classifier,
            context,
            watch,
        };
        Ok(Trained {
            model,
            notes: trainer.notes,
            keyframes: if self.options.keyframes.is_some() { gathered.places } else { Vec::new() },
        })
    }

    fn of_painting(
        &self,
        painting: &PaintedMap,
        corpus: Corpus,
        sheets: &[Sheet],
        grouping: Grouping,
    ) -> Result<Trained> {
        let classes =
            self.classes.iter().filter(|class| painting.classes.contains(&Some(class.id))).cloned().collect_vec();
        ensure!(!classes.is_empty(), "no class is painted on the map");
        let index = |id: &Option<u16>| classes.iter().position(|class| Some(class.id) == *id).map(|index| index as u16);
        let classifier = painting.atlas.painted(&painting.classes.iter().map(index).collect_vec(), classes.len());
        let examples = (!sheets.is_empty())
            .then(|| Gathered::new(corpus, sheets, 2000, 0))
            .transpose()?
            .map(|gathered| gathered.examples);
        let watch =
            Some(Watch::of_classifying_map(&self.recipe, &painting.atlas, &classifier, examples.as_ref(), grouping));
        let recipe = self.recipe.clone();
        let lens = painting.atlas.lens.clone();
        let model = Model { recipe, classes, detail: self.options.detail, lens, classifier, context: None, watch };
        Ok(Trained { model, notes: vec!["The painted map is the classifier.".into()], keyframes: Vec::new() })
    }

    pub(super) fn method(&self) -> Method {
        match (self.options.classifier.classifier, self.recipe.patch) {
            (Method::Auto, None) => Method::Discriminant,
            (Method::Auto, Some(_)) => Method::Network,
            (chosen, _) => chosen,
        }
    }

    /// How many examples are worth gathering.
    fn budget(&self, sheets: &[Sheet], effort: Effort) -> usize {
        let is_direct = |sheet: &Sheet| sheet.labels.iter().flatten().all(|label| label.origin == Origin::Direct);
        let most = match (effort, self.method()) {
            (Effort::Quick { .. }, Method::Network) => 3000,
            (Effort::Quick { .. }, _) => 300,
            (_, Method::Network) if 2 * sheets.iter().filter(|sheet| is_direct(sheet)).count() > sheets.len() => {
                128_000
            }
            (_, Method::Discriminant) => Discriminant::MOST_EXAMPLES,
            (_, Method::Svm) => 6000,
            _ => 20_000,
        };
        most.min(24_000_000 / self.recipe.expanded_dims())
    }
}

/// Up to ten evenly spaced sheets, with the visible one and one for each class that is still missing.
fn few_covering(sheets: &[Sheet], visible: Option<usize>) -> Vec<Sheet> {
    let mut missing: std::collections::HashSet<_> = sheets.iter().flat_map(Sheet::classes).collect();
    let is_needed = |(index, sheet): &(usize, &Sheet)| {
        let adds_a_class = sheet.classes().fold(false, |adds, class| missing.remove(&class) | adds);
        adds_a_class || Some(sheet.image) == visible || index % sheets.len().div_ceil(10) == 0
    };
    sheets.iter().enumerate().filter(is_needed).map(|(_, sheet)| sheet.clone()).collect()
}
