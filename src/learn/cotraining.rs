//! Co-training (Turtinen 2007, 4.2.1): two SVMs on two views of the features label what both find easy.

use crate::classify::{self, Examples, Method, Svm};
use crate::features::{FeatureReader, FeatureSource, FeatureTransform};
use crate::labels::{ClassId, PatchRef};
use crate::maps::kmeans;
use crate::math::{self, Distance, Matrix, Random};
use crate::train::{LabelledImage, PatchLabels, TrainingSet, TrainingSpec};
use crate::{Result, ensure};

/// The labelled samples that are read, before they are thinned.
const MAX_EXAMPLES: usize = 4000;
/// Each class's training set is thinned to this by k-means (5.1.2.1).
const MODELS_PER_CLASS: usize = 80;
/// The unlabelled samples that one round looks at.
const POOL: usize = 12_000;
/// A round labels one in this many of the samples on which the views agree.
const AGREED_PER_LABELLED: usize = 5;
/// Where they agree on none, each view labels only one in this many, as nothing confirms it.
const DISPUTED_PER_LABELLED: usize = 20;

/// What each view makes of a sample: a class index, and the loss of that answer.
pub type Opinions = [(usize, f32); 2];

/// An SVM on one view of the features.
struct Member {
    transform: FeatureTransform,
    svm: Svm,
}

pub struct Committee {
    members: [Member; 2],
    pub class_ids: Vec<ClassId>,
}

impl Committee {
    pub fn fit(spec: &TrainingSpec, source: &dyn FeatureSource) -> Result<Self> {
        let reader = FeatureReader { config: &spec.config, source };
        let seed = spec.options.classifier.seed;
        let (labels, _) = PatchLabels::of(&LabelledImage::on_data(&spec.labelled_images, source)?);
        let TrainingSet { examples, class_ids, .. } = TrainingSet::gather(reader, &labels, MAX_EXAMPLES, seed)?;
        let max_classes = Method::Svm.info().max_classes;
        ensure!(class_ids.len() >= 2, "label samples of at least two classes first");
        ensure!(class_ids.len() <= max_classes, "this takes at most {max_classes} classes");

        let features = spec.config.spec();
        let distance = spec.config.distance(Some(Distance::ChiSquared));
        let options = classify::Options { c: Some(Svm::USUAL_C), gamma: None, ..spec.options.classifier };
        let member = |columns: Vec<usize>| {
            let mut transform = FeatureTransform::of_columns(columns);
            if features.blocks().need_standardising() {
                transform = transform.standardised(features.blocks(), &examples.rows);
            }
            let view = examples.with_rows(transform.apply(&examples.rows).into_owned());
            Member { svm: Svm::fit(&thinned(&view, distance, seed), distance, &options), transform }
        };
        Ok(Self { members: features.blocks().views_of(&examples.rows).map(member), class_ids })
    }

    pub fn opinions(&self, rows: &Matrix) -> Vec<Opinions> {
        let losses = |member: &Member| member.svm.losses(member.transform.apply(rows).view());
        let [first, second] = self.members.each_ref().map(losses);
        let best = |losses: &[f32]| {
            let class = math::argmin(losses);
            (class, losses[class])
        };
        math::rows(&first).zip(math::rows(&second)).map(|(first, second)| [best(first), best(second)]).collect()
    }
}

fn thinned(examples: &Examples, distance: Distance, seed: u64) -> Examples {
    let mut random = Random::new(seed);
    let mut kept = Vec::new();
    for members in examples.by_class() {
        if members.len() <= MODELS_PER_CLASS {
            kept.extend(members);
            continue;
        }
        let rows = math::select(examples.rows.view(), &members);
        let clusters = kmeans::cluster(rows.view(), MODELS_PER_CLASS, distance, 1, &mut random);
        kept.extend(clusters.representatives().into_iter().map(|index| members[index]));
    }
    examples.select(&kept)
}

/// One round: classes for the `count` easiest, or the easiest fifth, of a sample of the sorted `unlabelled` patches.
pub fn label_easy(
    spec: &TrainingSpec,
    source: &dyn FeatureSource,
    unlabelled: &[PatchRef],
    count: Option<usize>,
) -> Result<Vec<(PatchRef, ClassId)>> {
    let committee = Committee::fit(spec, source)?;
    let pool = Random::new(unlabelled.len() as u64).choose(unlabelled, POOL);
    let reader = FeatureReader { config: &spec.config, source };
    let opinions = reader.map("Looking for easy samples", &pool, |rows| committee.opinions(&rows))?;
    let chosen = choose(&opinions, committee.class_ids.len(), count);
    let mut labels: Vec<_> =
        chosen.into_iter().map(|(index, class)| (pool[index], committee.class_ids[class])).collect();
    labels.sort_by_key(|&(patch_ref, _)| patch_ref);
    labels.dedup_by_key(|&mut (patch_ref, _)| patch_ref);
    Ok(labels)
}

/// The samples of least summed loss on which both views agree, as (sample, class). They are taken class by class, so
/// that the easiest class does not take all. If the views agree on none, each labels its surest.
pub fn choose(opinions: &[Opinions], classes: usize, count: Option<usize>) -> Vec<(usize, usize)> {
    let summed_losses: Vec<f32> = opinions.iter().map(|[(_, first), (_, second)]| first + second).collect();
    let mut agreed = vec![Vec::new(); classes];
    for index in math::order(&summed_losses) {
        let [(class, _), (other_class, _)] = opinions[index];
        if class == other_class {
            agreed[class].push((index, class));
        }
    }
    let total: usize = agreed.iter().map(Vec::len).sum();
    if total == 0 {
        let each = count.map_or(opinions.len().div_ceil(DISPUTED_PER_LABELLED), |count| count.div_ceil(2));
        return surest(opinions, 0).take(each).chain(surest(opinions, 1).take(each)).collect();
    }
    let quota = |size: usize| count.map_or(size.div_ceil(AGREED_PER_LABELLED), |count| (size * count).div_ceil(total));
    agreed.iter().flat_map(|members| members.iter().take(quota(members.len()))).copied().collect()
}

/// Every sample with one view's class for it, from the least loss to the greatest.
fn surest(opinions: &[Opinions], view: usize) -> impl Iterator<Item = (usize, usize)> {
    let (classes, losses): (Vec<usize>, Vec<f32>) = opinions.iter().map(|both| both[view]).unzip();
    math::order(&losses).into_iter().map(move |index| (index, classes[index]))
}
