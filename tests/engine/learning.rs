use crate::models::labelled_mosaic;
use crate::support::*;
use strum::VariantArray;
use textonic::classify::{Classifier, Examples, Method, Options};
use textonic::features::FeatureConfig;
use textonic::labels::{Label, Layer, Origin};
use textonic::labels::{PatchRef, SampleIndex};
use textonic::learn::active::Question;
use textonic::learn::confusion::{Confusion, interval};
use textonic::learn::{cotraining, evaluation, proposals, ranking};
use textonic::math::{self, Distance, Matrix, Random};
use textonic::project::Document;
use textonic::train::MapSettings;
use textonic::train::keyframes::{self, Selection};
use textonic::train::sffs;

fn cross_validate(
    document: &Document,
    source: &dyn textonic::features::FeatureSource,
) -> textonic::Result<evaluation::Evaluation> {
    textonic::learn::cross_validation::run(&document.training_spec(), source)
}

#[test]
fn figures_follow_from_the_confusion_matrix() {
    let mut confusion = Confusion::new(3);
    [(0, 0, 8), (0, 1, 2), (1, 1, 1), (1, 0, 1)]
        .into_iter()
        .for_each(|(truth, predicted, count)| confusion.add(truth, predicted, count));
    let figures = [confusion.accuracy(), confusion.balanced_accuracy(), confusion.precision(1), confusion.iou(0)];
    assert_close(figures.iter().flatten(), &[0.75, 0.65, 1.0 / 3.0, 8.0 / 11.0], 1e-6);
    assert_eq!(confusion.recall(2), None);
    assert_close(&<[f32; 2]>::from(interval(45, 50)), &[0.7864, 0.9565], 1e-3);
}

#[test]
fn the_frames_of_one_group_cannot_vouch_for_each_other() {
    // The labels are arbitrary, so only a leak between the frames of a recording could predict them. They are turned
    // too far to be near-duplicates.
    let frames = (0..72).map(|frame| {
        let orientation = [1, 3, 6][frame as usize % 3];
        whole_label(Texture::new(0, frame / 3).picture(48, 0.0, 1.0).oriented(orientation), (frame / 3 % 2) as u16)
    });
    let (mut document, all_features) = project(FeatureConfig::default(), frames);
    document.settings.training.classifier = Options { classifier: Method::Knn, k: 1, ..Options::default() };
    assert!(cross_validate(&document, &all_features).unwrap().direct.accuracy().unwrap() > 0.85);
    document.images.values_mut().enumerate().for_each(|(frame, entry)| entry.group = Some((frame / 3).to_string()));
    let grouped = cross_validate(&document, &all_features).unwrap();
    assert!(grouped.direct.accuracy().unwrap() < 0.7 && grouped.description().contains("of its group"));
}

#[test]
fn only_direct_labels_count_as_accuracy_and_suggestions_as_nothing() {
    let origins = [Origin::Direct, Origin::Cluster, Origin::Answer, Origin::Suggested];
    let images = (0..16).map(|seed| {
        (
            texture(seed / 8, seed as u64),
            Layer::filled(64, 64, Some(Label { class: (seed / 8) as u16, origin: origins[seed % 4] })),
        )
    });
    let (document, all_features) = project(FeatureConfig::default(), images);
    let evaluation = cross_validate(&document, &all_features).unwrap();
    assert_eq!((evaluation.direct.total(), evaluation.by_cluster.total()), (4, 8));
}

#[test]
fn suggestions_pass_on_no_held_out_label() {
    // Each label has a twin that is suggested, by which a fold would know the label that it holds out.
    let image = |seed: u64, origin| {
        let label = Label { class: (seed % 2) as u16, origin };
        (
            Texture::new(0, seed).picture(64, 0.0, 1.0).oriented(if origin == Origin::Direct { 1 } else { 3 }),
            Layer::filled(64, 64, Some(label)),
        )
    };
    let accuracy = |origins: &[Origin]| {
        let images = itertools::iproduct!(origins, 0..24).map(|(&origin, seed)| image(seed, origin));
        let (mut document, all_features) = project(FeatureConfig::default(), images);
        document.settings.training.classifier = Options { classifier: Method::Knn, k: 1, ..Options::default() };
        cross_validate(&document, &all_features).unwrap().direct.accuracy().unwrap()
    };
    assert!(accuracy(&[Origin::Direct, Origin::Suggested]) < 0.7);
}

#[test]
fn a_class_in_one_image_is_tested_by_regions_and_not_called_wrong() {
    let (picture, layer) = labelled_mosaic(1);
    let of_one_class = (picture, layer.map(|label| (label.class == 2).then_some(label)));
    let (document, all_features) = project(config("auto", Some(8)), [labelled_mosaic(0), of_one_class]);
    let evaluation = cross_validate(&document, &all_features).unwrap();
    assert_eq!(evaluation.method, evaluation::EvaluationMethod::RegionsOfSeveral);
    assert!(evaluation.direct.balanced_accuracy().unwrap() > 0.75);
}

#[test]
fn a_single_image_is_tested_by_regions_and_says_so() {
    let (document, all_features) = project(config("auto", Some(8)), [labelled_mosaic(0)]);
    let evaluation = cross_validate(&document, &all_features).unwrap();
    assert!(evaluation.method == evaluation::EvaluationMethod::Regions && evaluation.direct.accuracy().unwrap() > 0.75);
    assert_eq!(evaluation.direct.total(), 192 * 128);
}

#[test]
fn keyframes_cover_each_look_of_a_class() {
    let (rows, looks) = clusters(6, 30, 16, 0.15, 0);
    let examples = Examples::new(rows, looks.iter().map(|look| look % 2).collect());
    for &selection in Selection::VARIANTS {
        let chosen = keyframes::select(&examples, 4, selection, Distance::LogLikelihood, 0).unwrap();
        let classifier = Classifier::fit(
            &examples.select(&chosen),
            &Options { classifier: Method::Knn, k: 1, ..Options::default() },
        )
        .unwrap();
        let predicted: Vec<u16> =
            math::rows(&classifier.predict_proba(examples.rows.view())).map(|row| math::argmax(row) as u16).collect();
        assert!(chosen.len() <= 8 && share_equal(&predicted, &examples.labels) > 0.95, "{selection}");
    }
}

#[test]
fn sffs_finds_two_bins_that_only_tell_together() {
    let mut random = Random::new(0);
    let rows = Matrix::from_shape_simple_fn((300, 20), || random.unit());
    let labels = math::rows(&rows).map(|row| u16::from(row[3] + row[17] > 1.0)).collect();
    assert_eq!(sffs::select(&Examples::new(rows.clone(), labels), 2, sffs::Scaling::Standardised), [3, 17]);
}

fn with_one_stroke() -> (Document, textonic::features::InMemory, Vec<PatchRef>, impl Fn(PatchRef) -> u16) {
    let stroke = Layer::from_stroke(192, 128, &[[0.0, 60.0], [192.0, 60.0]], 8.0, Label::direct(0));
    let images = (0..3).map(labelled_mosaic).enumerate().map(|(index, (picture, dense))| {
        (picture, dense.combine(&stroke, |label, on| on.and(label).filter(|_| index == 0)))
    });
    let (document, all_features) = project(config("auto", Some(8)), images);
    let sample_index = SampleIndex::new(all_features.features.iter().map(|one| one.layout).collect()).unwrap();
    let truths: Vec<_> =
        (0..3).map(|image| labelled_mosaic(image as u64).1.patch_labels(&sample_index.layouts[image])).collect();
    (document, all_features, sample_index.patch_refs(&sample_index.all()[384..]), move |patch_ref: PatchRef| {
        truths[patch_ref.image as usize][patch_ref.patch as usize].unwrap().class
    })
}

#[test]
fn co_training_labels_easy_samples_rightly() {
    let (document, all_features, unlabelled, truth) = with_one_stroke();
    let easy = cotraining::label_easy(&document.training_spec(), &all_features, &unlabelled, None).unwrap();
    assert!(easy.len() > 80 && easy.iter().filter(|(patch_ref, class)| truth(*patch_ref) != *class).count() <= 1);
    assert_eq!(
        cotraining::choose(&[[(0, 0.1), (1, 0.9)], [(0, 0.8), (1, 0.2)]], 2, None),
        [(0, 0), (1, 1)],
        "without agreement each view labels its surest"
    );
}

#[test]
fn active_learning_asks_about_the_borders() {
    let (mut document, all_features, candidates, truth) = with_one_stroke();
    let is_on_a_border = |patch_ref: &&PatchRef| {
        [patch_ref.patch.saturating_sub(1), (patch_ref.patch + 1).min(383)]
            .iter()
            .any(|&patch| truth(PatchRef { patch, ..**patch_ref }) != truth(**patch_ref))
    };
    let usual = candidates.iter().filter(is_on_a_border).count() as f32 / candidates.len() as f32;
    for classifier in [Method::Auto, Method::Svm] {
        document.settings.training.classifier.classifier = classifier;
        let question =
            Question::doubtful(&document.training_spec(), &all_features, &candidates, &MapSettings::default(), None)
                .unwrap();
        let asked = question.members.iter().map(|&index| &candidates[index]).filter(is_on_a_border).count() as f32
            / question.members.len() as f32;
        assert!(asked > 1.4 * usual, "{classifier}: {asked} against {usual}");
    }
}

#[test]
fn grades_are_equal_parts_of_the_first_axis_from_its_coarse_end() {
    // The second axis spreads far more, and must not cut across the order.
    let points: Vec<[f32; 2]> = [4, 0, 5, 2, 1, 3].map(|x| [x as f32, 100.0 * (x % 2) as f32]).into();
    assert_eq!(proposals::grades(&points, 3, &[(1, 2.0), (2, 1.0)]), [2, 0, 2, 1, 0, 1].map(Some));
    assert_eq!(proposals::grades(&points, 3, &[(1, 1.0), (2, 2.0)]), [0, 2, 0, 1, 2, 1].map(Some));
}

#[test]
fn coarseness_counts_the_doublings_of_a_checkerboards_squares() {
    let checks = |side: usize| grey(64, 64, |x, y| if (x / side + y / side).is_multiple_of(2) { 40 } else { 90 });
    assert_close(&[1, 2, 8].map(|side| proposals::coarseness(&checks(side))), &[0.0, 1.0, 3.0], 1e-6);
}

#[test]
fn search_scores_drop_faint_and_small_regions() {
    let shares = [0.9, 0.1, 0.5, 0.5, 0.1, 0.1, 0.7, 0.7, 0.1, 0.1, 0.1, 0.6];
    let scores =
        |region| ranking::scores(&math::matrix(shares.into(), 1), 4, ranking::Thresholds { probability: 0.2, region });
    assert_close(&[scores(4), scores(5), scores(0)].concat(), &[0.6, 0.0, 0.65], 1e-6);
    assert_eq!(ranking::roc(vec![(0.1, false), (0.4, false), (0.35, true), (0.8, true)]).unwrap().1, 0.75);
    assert_eq!(ranking::roc(vec![(0.5, true)]), None);
}

#[test]
fn a_round_takes_as_many_samples_as_asked_for() {
    let (document, all_features, candidates, _) = with_one_stroke();
    let training_spec = document.training_spec();
    let question =
        Question::doubtful(&training_spec, &all_features, &candidates, &MapSettings::default(), Some(50)).unwrap();
    assert_eq!(question.members.len(), 50);
    assert!(question.winners.iter().all(|winner| question.nodes.contains(&(winner.index as usize))));
    let easy = cotraining::label_easy(&training_spec, &all_features, &candidates, Some(50)).unwrap();
    assert!((50..=52).contains(&easy.len()), "each class's part is rounded up");
}

#[test]
fn sffs_chooses_also_when_each_class_is_one_image() {
    let mut random = Random::new(0);
    for count in [2, 60] {
        let rows =
            Matrix::from_shape_fn((count, 20), |(row, bin)| 0.1 * random.unit() + f32::from(bin == 13 && row % 2 == 0));
        let groups: Vec<u32> = (0..count as u32).map(|row| row % 2).collect();
        let labels = groups.iter().map(|&group| group as u16).collect();
        assert_eq!(
            sffs::select(&Examples { groups, ..Examples::new(rows, labels) }, 1, sffs::Scaling::Roots),
            [13],
            "{count} samples"
        );
    }
}

#[test]
fn a_painted_map_is_tested_once_and_not_called_cross_validated() {
    let painted = crate::documents::open(crate::documents::FIRST_VERSION).unwrap();
    let (mut document, all_features) = project(painted.settings.config.clone(), (0..3).map(labelled_mosaic));
    document.painted = painted.painted;
    let evaluation = cross_validate(&document, &all_features).unwrap();
    assert_eq!(evaluation.method, evaluation::EvaluationMethod::PaintedMap);
    assert_eq!(evaluation.direct.total(), 3 * 192 * 128);
}
