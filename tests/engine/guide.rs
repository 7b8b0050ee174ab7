//! Guided labelling, driven with clusters and predictions that are written out here.

use textonic::labels::{ClassId, IGNORED, Label, Origin};
use textonic::learn::guide::{CurvePoint, Guide, Phase, Prompt, RoundKind, RoundRequest, Work};

const NUMBERING: u64 = 1;

fn label(class: ClassId, origin: Origin) -> Option<Label> {
    Some(Label { class, origin })
}

fn next_request(guide: &mut Guide, labels: &[Option<Label>]) -> RoundRequest {
    match guide.next_work(labels, NUMBERING) {
        Some(Work::Ask(request)) => request,
        other => panic!("expected a round of questions, not {other:?}"),
    }
}

/// Opens a single round that asks about each sample by itself.
fn ask_about_each(guide: &mut Guide, predictions: &[ClassId]) {
    let request = guide.suggest(&vec![None; predictions.len()], NUMBERING);
    let clusters: Vec<_> = (0..request.candidates.len()).map(|index| vec![index]).collect();
    guide.start_round(&request, &clusters, Some(predictions.to_vec()));
}

/// The first rounds as letters: an overview, active learning or co-training.
fn schedule(labels: &[Option<Label>], rounds: usize) -> String {
    let mut guide = Guide::default();
    guide.begin(labels);
    let letter = |_| match guide.next_work(labels, NUMBERING).unwrap() {
        Work::Ask(RoundRequest { kind: RoundKind::Overview, .. }) => 'O',
        Work::Ask(RoundRequest { kind: RoundKind::Uncertain, .. }) => 'A',
        Work::CoTrain { .. } => 'c',
    };
    (0..rounds).map(letter).collect()
}

#[test]
fn rounds_follow_the_schedule_of_the_thesis() {
    assert_eq!(schedule(&[None], 16), "OAAAAccccAccccAc");
}

#[test]
fn the_overview_is_left_out_once_two_real_classes_have_labels() {
    let first = label(1, Origin::Direct);
    assert_eq!(schedule(&[first, first, label(IGNORED, Origin::Direct)], 2), "OA");
    assert_eq!(schedule(&[first, label(2, Origin::Suggested)], 5), "AAAAc");
}

#[test]
fn a_round_is_about_samples_whose_label_an_answer_would_improve() {
    let labels = [
        label(1, Origin::Direct),
        label(1, Origin::Answer),
        label(1, Origin::Cluster),
        label(1, Origin::Suggested),
        None,
    ];
    let mut guide = Guide::default();
    guide.begin(&labels);
    assert_eq!(next_request(&mut guide, &labels).candidates, [3, 4]);
    for _ in 0..4 {
        assert_eq!(next_request(&mut guide, &labels).candidates, [2, 3, 4]);
    }
    assert_eq!(guide.next_work(&labels, NUMBERING), Some(Work::CoTrain { unlabelled: vec![4] }));
}

#[test]
fn questions_come_in_turn_and_name_samples_and_not_candidates() {
    let labels = [label(1, Origin::Direct), None, None, label(1, Origin::Direct), None];
    let mut guide = Guide::default();
    guide.begin(&labels);
    let overview = next_request(&mut guide, &labels);
    assert_eq!(guide.start_round(&overview, &[vec![0, 2], vec![1]], None), Phase::Asking);
    assert_eq!(guide.prompt(), Some(Prompt { samples: &[1, 4], origin: Origin::Cluster, number: 1, total: 2 }));
    assert_eq!(guide.answer(1, |sample| sample == 4), Phase::Asking);
    assert_eq!(guide.prompt(), Some(Prompt { samples: &[2], origin: Origin::Cluster, number: 2, total: 2 }));
    assert_eq!(guide.answer(2, |_| true), Phase::NeedsWork);
    assert_eq!((guide.prompt(), guide.decisions()), (None, 2));

    let uncertain = next_request(&mut guide, &labels);
    guide.start_round(&uncertain, &[vec![0]], None);
    assert_eq!(guide.prompt().unwrap().origin, Origin::Answer);
}

#[test]
fn a_large_question_shows_nine_samples_from_all_over_it() {
    let samples: Vec<u32> = (100..200).collect();
    let shown = Prompt { samples: &samples, origin: Origin::Answer, number: 1, total: 1 }.shown();
    assert_eq!(shown.len(), 9);
    assert!(shown.is_sorted_by(|a, b| a < b) && (100..150).contains(&shown[0]) && (150..200).contains(&shown[8]));
}

#[test]
fn labelling_other_samples_leaves_the_question_open() {
    let mut guide = Guide::default();
    ask_about_each(&mut guide, &[1, 1]);
    assert_eq!(guide.answer(1, |sample| sample == 1), Phase::Asking);
    assert_eq!((guide.prompt().unwrap().number, guide.decisions()), (1, 0));
}

#[test]
fn skipped_samples_stay_out_until_the_samples_are_numbered_anew() {
    let mut guide = Guide::default();
    ask_about_each(&mut guide, &[1, 1, 1]);
    guide.answer(1, |_| true);
    guide.skip();
    assert_eq!(guide.decisions(), 2, "a skip is a decision too");
    assert_eq!(guide.suggest(&[None; 3], NUMBERING).candidates, [0, 2]);
    assert_eq!(guide.suggest(&[None; 3], NUMBERING + 1).candidates, [0, 1, 2]);
}

#[test]
fn a_single_round_or_a_stop_turns_the_guided_mode_off() {
    let mut guide = Guide::default();
    guide.begin(&[None]);
    ask_about_each(&mut guide, &[1]);
    assert_eq!(guide.answer(1, |_| true), Phase::Idle);

    guide.begin(&[None]);
    let request = next_request(&mut guide, &[None]);
    guide.start_round(&request, &[vec![0]], None);
    guide.stop();
    assert_eq!(guide.phase(), Phase::Idle);
    assert_eq!(guide.next_work(&[None], NUMBERING), None);
}

#[test]
fn without_a_question_nothing_counts_as_a_decision() {
    let mut guide = Guide::default();
    guide.begin(&[None]);
    let request = next_request(&mut guide, &[None]);
    assert_eq!(guide.start_round(&request, &[], None), Phase::NeedsWork);
    assert_eq!([guide.answer(1, |_| true), guide.skip()], [Phase::NeedsWork; 2]);
    assert_eq!(guide.decisions(), 0);
}

#[test]
fn each_point_of_the_curve_has_the_change_that_its_own_round_made() {
    let mut guide = Guide::default();
    ask_about_each(&mut guide, &[1, 1, 2, 2]);
    for class in [1, 2, 2, 2] {
        guide.answer(class, |_| true);
    }
    assert!(guide.is_measuring() && !guide.curve()[0].has_converged());
    guide.measure_change(&[1, 2, 2, 2]);

    // A round without an answer leaves no trace.
    ask_about_each(&mut guide, &[1, 2, 2, 2]);
    guide.stop();
    ask_about_each(&mut guide, &[1, 2, 2, 2]);
    guide.answer(2, |_| true);
    guide.skip();
    guide.answer(2, |_| true);
    guide.stop();
    // The next round's predictions measure it too.
    ask_about_each(&mut guide, &[2, 1, 2, 2]);
    guide.answer(2, |_| true);
    guide.stop();
    ask_about_each(&mut guide, &[2, 1, 2, 2]);
    // The sample that was skipped is not asked about again.
    for class in [2, 2, 2] {
        guide.answer(class, |_| true);
    }
    guide.measure_change(&[2, 1, 2, 2]);

    let expected = [
        CurvePoint { decisions: 4, known: 0.75, changed: Some(0.25), is_short: false },
        CurvePoint { decisions: 7, known: 0.5, changed: Some(0.5), is_short: false },
        CurvePoint { decisions: 8, known: 1.0, changed: Some(0.0), is_short: true },
        CurvePoint { decisions: 11, known: 1.0, changed: Some(0.0), is_short: false },
    ];
    assert_eq!(guide.curve(), expected);
    assert_eq!(expected.map(|point| point.has_converged()), [false, false, false, true]);
}

#[test]
fn a_question_that_is_answered_in_parts_ends_with_its_last_sample() {
    let mut guide = Guide::default();
    let request = guide.suggest(&[None; 4], NUMBERING);
    guide.start_round(&request, &[vec![0, 1, 2], vec![3]], None);
    guide.answer_in_part(1, |sample| sample == 1);
    assert_eq!(guide.prompt(), Some(Prompt { samples: &[0, 2], origin: Origin::Answer, number: 1, total: 2 }));
    guide.answer_in_part(2, |sample| sample < 3);
    assert_eq!((guide.prompt().unwrap().number, guide.decisions()), (2, 1));
}

#[test]
fn a_round_before_any_model_leaves_no_point_on_the_curve() {
    let mut guide = Guide::default();
    let request = guide.suggest(&[None], NUMBERING);
    guide.start_round(&request, &[vec![0]], None);
    guide.answer(1, |_| true);
    assert_eq!((guide.curve(), guide.decisions()), (&[][..], 1));
}
