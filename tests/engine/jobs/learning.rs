use super::{FakeHost, PER_KIND, Project};
use crate::support::{assert_refused, grey, share_equal, texture, whole_label};
use itertools::Itertools;
use textonic::jobs::ModelPart;
use textonic::jobs::learning::{Ask, Evaluate, LabelEasy, OpenModel, Populate, Predict, Propose, Repaint, Test, Time};
use textonic::labels::Class;
use textonic::learn::cross_validation;
use textonic::learn::evaluation::{Evaluation, EvaluationMethod};
use textonic::learn::guide::{Guide, Phase, Work};
use textonic::model::{Answer, Model};
use textonic::train::MapSettings;

fn predicted_classes(project: &mut Project, model: ModelPart) -> Vec<u16> {
    let predictions = project.host.run(Predict { store: project.store.clone(), model }).output;
    assert!(predictions.iter().all(|prediction| (1.0 / 3.0..=1.0).contains(&prediction.confidence)));
    predictions.iter().map(|prediction| prediction.class).collect()
}

fn evaluate(project: &mut Project, test: Test) -> Evaluation {
    let job = Evaluate { store: project.store.clone(), test };
    project.host.run(job).output
}

#[test]
fn a_trained_model_predicts_images_and_patches_that_had_no_label() {
    for (mut project, at_least) in [(Project::of_textures(), 1.0), (Project::of_mosaics(), 0.85)] {
        let truths = project.truths();
        project.document.labels.pop_last();
        let model = project.train();
        let predicted = predicted_classes(&mut project, model);
        let unlabelled = project.sample_index().samples(project.originals.len() - 1);
        assert!(share_equal(&predicted, &truths) >= at_least);
        assert!(share_equal(&predicted[unlabelled.clone()], &truths[unlabelled]) >= at_least);
    }
}

#[test]
fn an_image_of_an_untaught_kind_is_predicted_as_unknown_as_the_model_itself_says() {
    let kinds = itertools::iproduct!(0..2, 0..12).map(|(kind, seed)| texture(kind, seed));
    let pictures = kinds.chain([grey(64, 64, |x, y| 255 * ((x / 8 + y / 8) % 2) as u8)]).collect_vec();
    let labelled = (0..).zip(&pictures).map(|(number, picture)| whole_label(picture.clone(), (number / 12).min(1)));
    let mut project = Project::new(Default::default(), labelled.collect());
    project.document.labels.pop_last();
    let model = project.train();
    let own = Model::from_bytes(&project.host.bytes(&model.part)).unwrap();
    let predictions = project.host.run(Predict { store: project.store.clone(), model }).output;
    assert_eq!(predictions.iter().positions(|prediction| prediction.is_unknown).collect_vec(), [24]);
    assert!(matches!(own.classify(&pictures[24]).unwrap(), Answer::Class(verdict) if verdict.unknown));
}

#[test]
fn an_opened_model_takes_new_names_by_id_and_a_damaged_one_is_refused() {
    let mut project = Project::of_textures();
    let file = project.train().part;
    let host = &mut project.host;
    let classes = vec![Class::new(1, "stripes", &[]), Class::new(9, "unrelated", &[])];
    let reply = host.run(OpenModel { file: file.clone(), classes });
    let copy = Model::from_bytes(&host.bytes(&reply.blob)).unwrap();
    assert_eq!(copy.classes.iter().map(|class| &class.name).collect_vec(), ["kind 0", "stripes", "kind 2"]);
    assert_eq!(reply.output.classes, copy.classes);

    let bytes = host.bytes(&file);
    let cut_short = host.attach(&bytes[..bytes.len() / 2]);
    assert!(host.try_run(OpenModel { file: cut_short, classes: Vec::new() }).is_err());
}

#[test]
fn samples_fall_on_nodes_of_their_class_and_repainting_those_changes_the_answers() {
    let mut project = Project::of_textures();
    let model = project.train();
    let facts = project.host.run(OpenModel { file: model.part.clone(), classes: Vec::new() }).output;
    let node_classes = facts.map.unwrap().node_classes;
    let job = Populate { store: project.store.clone(), model: model.clone(), patch_refs: project.patch_refs() };
    let winners = project.host.run(job).output.winners;
    assert_eq!(winners.iter().map(|winner| node_classes[winner.index as usize]).collect_vec(), project.truths());

    let swap = |class: &u16| 2 - class;
    let reply = project.host.run(Repaint { model: model.clone(), nodes: node_classes.iter().map(swap).collect() });
    let repainted = ModelPart { key: model.key + 1, part: reply.blob, ..model.clone() };
    assert_eq!(predicted_classes(&mut project, repainted), project.truths().iter().map(swap).collect_vec());
    assert_refused(project.host.try_run(Repaint { model, nodes: vec![0] }), "does not fit");
}

#[test]
fn the_folds_together_test_each_image_once() {
    let mut project = Project::of_textures();
    let spec = project.document.training_spec();
    let folds = cross_validation::most_folds(&spec);
    let parts = (0..folds).map(|fold| evaluate(&mut project, Test::Fold(spec.clone(), fold))).collect_vec();
    let evaluation = Evaluation::of_parts(parts).unwrap();
    assert_eq!(evaluation.method, EvaluationMethod::GroupFolds { folds: 5, has_given_groups: false });
    assert_eq!(evaluation.direct.rows().collect_vec(), [[6, 0, 0], [0, 6, 0], [0, 0, 6]]);
    assert!(evaluation.outcomes.iter().map(|outcome| outcome.patch_ref).sorted().eq(project.patch_refs()));
}

#[test]
fn ground_truth_is_counted_by_the_pixel() {
    let mut project = Project::of_mosaics();
    let truth = project.document.labels.pop_last();
    project.document.truths.extend(truth);
    let split = project.document.test_split().unwrap();
    let model = project.train();
    let evaluation = evaluate(&mut project, Test::Truth(model, split));
    assert_eq!(evaluation.method, EvaluationMethod::TestSet { images: 1, left_out: 0 });
    assert_eq!(evaluation.direct.total(), 192 * 128);
    assert!(evaluation.direct.accuracy().unwrap() > 0.8);
}

#[test]
fn answering_an_overview_labels_every_sample_rightly() {
    let mut project = Project::of_textures();
    let truths = project.truths();
    let mut guide = Guide::default();
    let labels = vec![None; truths.len()];
    guide.begin(&labels);
    let Some(Work::Ask(request)) = guide.next_work(&labels, 0) else { panic!("an overview comes first") };
    let candidates = project.sample_index().patch_refs(&request.candidates);
    let settings = MapSettings::default();
    let job = Ask { store: project.store.clone(), training_spec: None, candidates, settings, count: None };
    let clusters = project.host.run(job).output.clusters;
    assert!(clusters.iter().rev().is_sorted_by_key(Vec::len), "the fullest come first");

    guide.start_round(&request, &clusters, None);
    let mut answers = vec![u16::MAX; truths.len()];
    while let Some(prompt) = guide.prompt() {
        let class = truths[prompt.samples[0] as usize];
        for &sample in prompt.samples {
            answers[sample as usize] = class;
        }
        guide.answer(class, |_| true);
    }
    assert_eq!((answers, guide.phase()), (truths, Phase::NeedsWork));
    assert!(guide.decisions() <= PER_KIND);
}

#[test]
fn co_training_suggests_true_classes_for_an_unlabelled_image() {
    let mut project = Project::of_mosaics();
    let truths = project.truths();
    let index = project.sample_index();
    project.document.labels.pop_last();
    let unlabelled = project.patch_refs()[index.samples(2)].to_vec();
    let training_spec = project.document.training_spec();
    let easy =
        project.host.run(LabelEasy { store: project.store.clone(), training_spec, unlabelled, count: None }).output;
    assert!(easy.len() >= 10);
    assert!(
        easy.iter()
            .all(|&(patch_ref, class)| patch_ref.image == 2 && truths[index.sample(patch_ref) as usize] == class)
    );
}

#[test]
fn proposed_classes_are_the_nearer_two_thirds_of_each_kind() {
    let mut project = Project::of_textures();
    let job = Propose::Classes { store: project.store.clone(), patch_refs: project.patch_refs(), count: 3 };
    let proposal = project.host.run(job).output;
    let by_kind = proposal.chunks(PER_KIND).map(|kind| kind.iter().flatten().copied().collect_vec());
    assert_eq!(by_kind.sorted().collect_vec(), [[0; 4], [1; 4], [2; 4]]);
}

#[test]
fn a_timing_is_the_hosts_time_for_each_sample() {
    let mut project = Project::of_textures();
    let model = project.train();
    let job = Time { store: project.store.clone(), model, patch_refs: project.patch_refs()[..10].to_vec() };
    // Five rounds start before the sixth reading of the clock ends the timing, and the seventh is its length.
    assert_eq!(f64::from(project.host.run(job).output), 1000.0 * 7.0 * FakeHost::CLOCK_STEP / (5.0 * 10.0));
}
