//! Co-training (Turtinen 2007, 4.2.1): two SVMs on two views of the features label what both find easy.

use crate::classify::{self, Examples, Svm};
use crate::features::pooling;
use crate::features::{FeatureReader, FeatureSource, FeatureTransform};
use crate::labels::ClassId;
use crate::labels::PatchRef;
use crate::maps::kmeans;
use crate::math::{self, Distance, Matrix, Random, Standardiser};
use crate::train::{PatchLabels, TrainingSet, TrainingSpec};
use crate::{Result, ensure};

/// Each class's training set is thinned to this by k-means (5.1.2.1).
const MODELS_PER_CLASS: usize = 80;
/// The unlabelled samples that one round looks at.
const POOL: usize = 12_000;

/// What each view makes of a sample: a class index, and the loss of that answer.
pub type Opinions = [(usize, f32); 2];

pub struct Committee {
    members: Vec<(FeatureTransform, Svm)>,
    pub class_ids: Vec<ClassId>,
}

/// Texture and colour, or on grey images fine and coarse texture, as columns of the expanded rows.
fn views(training_spec: &TrainingSpec, rows: &Matrix) -> [Vec<usize>; 2] {
    let spec = training_spec.config.spec();
    if !spec.is_scene() {
        return spec.views();
    }
    let has_colour = rows.column(pooling::OWN.start + 1).iter().any(|&a| a.abs() > 0.05);
    let is_second = |column: &usize| if has_colour { pooling::is_colour(*column) } else { pooling::is_coarse(*column) };
    let (second, first) = (0..pooling::LOCAL_DIMS).partition(is_second);
    [first, second]
}

impl Committee {
    pub fn fit(training_spec: &TrainingSpec, source: &dyn FeatureSource) -> Result<Self> {
        let reader = FeatureReader { config: &training_spec.config, source };
        let seed = training_spec.options.classifier.seed;
        let TrainingSet { examples, class_ids, .. } =
            TrainingSet::new(reader, &PatchLabels::of(&training_spec.labelled_images).0, 4000, seed)?;
        ensure!(class_ids.len() >= 2, "label samples of at least two classes first");
        ensure!(class_ids.len() <= 255, "this takes at most 255 classes");
        let distance = training_spec.config.distance(Some(Distance::ChiSquared));
        let member = |columns: Vec<usize>| {
            let scaler = training_spec
                .config
                .spec()
                .is_scene()
                .then(|| Standardiser::fit(math::select_columns(&examples.rows, &columns).view(), 0.02));
            let transform = FeatureTransform { columns: Some(columns), rest: false, scaler };
            let seen = thinned(&examples.with_rows(transform.apply(&examples.rows).into_owned()), distance, seed);
            (
                transform,
                Svm::fit(
                    &seen,
                    distance,
                    &classify::Options { c: Some(10.0), gamma: None, ..training_spec.options.classifier },
                ),
            )
        };
        Ok(Self { members: views(training_spec, &examples.rows).map(member).into(), class_ids })
    }

    pub fn opinions(&self, rows: &Matrix) -> Vec<Opinions> {
        let [first, second] = [0, 1].map(|view| self.members[view].1.losses(self.members[view].0.apply(rows).view()));
        let best = |losses: &[f32]| (math::argmin(losses), losses[math::argmin(losses)]);
        math::rows(&first).zip(math::rows(&second)).map(|(first, second)| [best(first), best(second)]).collect()
    }
}

fn thinned(examples: &Examples, distance: Distance, seed: u64) -> Examples {
    let mut random = Random::new(seed);
    let keep = |members: Vec<usize>| {
        if members.len() <= MODELS_PER_CLASS {
            return members;
        }
        let clusters = kmeans::cluster(
            math::select(examples.rows.view(), &members).view(),
            MODELS_PER_CLASS,
            distance,
            1,
            &mut random,
        );
        clusters.representatives().into_iter().map(|index| members[index]).collect()
    };
    examples.select(&examples.by_class().into_iter().flat_map(keep).collect::<Vec<_>>())
}

/// One round: classes for the `count` easiest, or the easiest fifth, of a sample of the sorted `unlabelled` places.
pub fn label_easy(
    training_spec: &TrainingSpec,
    source: &dyn FeatureSource,
    unlabelled: &[PatchRef],
    count: Option<usize>,
) -> Result<Vec<(PatchRef, ClassId)>> {
    let committee = Committee::fit(training_spec, source)?;
    let pool = Random::new(unlabelled.len() as u64).choose(unlabelled, POOL);
    let opinions =
        FeatureReader { config: &training_spec.config, source }
            .map("Looking for easy samples", &pool, |rows| committee.opinions(&rows))?;
    let mut chosen: Vec<_> = choose(&opinions, committee.class_ids.len(), count)
        .into_iter()
        .map(|(index, class)| (pool[index], committee.class_ids[class]))
        .collect();
    chosen.sort_by_cached_key(|(patch_ref, _)| patch_ref.sort_key());
    chosen.dedup_by_key(|(patch_ref, _)| *patch_ref);
    Ok(chosen)
}

/// The samples of least summed loss on which both views agree, class by class so that the easiest class does not take
/// all. If they agree on none, each view labels its surest.
pub fn choose(opinions: &[Opinions], classes: usize, count: Option<usize>) -> Vec<(usize, usize)> {
    let by_loss = |loss: &dyn Fn(&Opinions) -> f32| math::order(&opinions.iter().map(loss).collect::<Vec<_>>());
    let mut agreed = vec![Vec::new(); classes];
    for index in by_loss(&|[a, b]| a.1 + b.1).into_iter().filter(|&index| opinions[index][0].0 == opinions[index][1].0)
    {
        agreed[opinions[index][0].0].push((index, opinions[index][0].0));
    }
    if agreed.iter().all(Vec::is_empty) {
        let surest = |view: usize| {
            by_loss(&|both| both[view].1)
                .into_iter()
                .take(count.map_or(opinions.len().div_ceil(20), |count| count.div_ceil(2)))
                .map(move |index| (index, opinions[index][view].0))
        };
        return surest(0).chain(surest(1)).collect();
    }
    let total: usize = agreed.iter().map(Vec::len).sum();
    let quota = |size: usize| count.map_or(size.div_ceil(5), |count| (size * count).div_ceil(total));
    agreed.iter().flat_map(|members| members.iter().take(quota(members.len()))).copied().collect()
}
