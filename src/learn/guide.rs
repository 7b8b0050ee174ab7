//! Guided labelling (Turtinen 2007, 4.2): rounds of questions from active learning, alternating with co-training.
//!
//! [`Guide`] is a state machine that computes nothing heavy and owns no labels. It says what [`Work`] is needed, and
//! is told the result, so the page can give that work to a worker while a benchmark does it in place.
//!
//! 1. [`Guide::begin`] turns the guided mode on. [`Guide::suggest`] asks for one round without it.
//! 2. In [`Phase::NeedsWork`], call [`Guide::next_work`].
//!    - For [`Work::CoTrain`], run [`label_easy`](super::cotraining::label_easy), store its labels with
//!      [`Origin::Suggested`], and call `next_work` again.
//!    - For [`Work::Ask`], make the [`Question`](super::active::Question) that its kind names, and give the result to
//!      [`Guide::start_round`].
//! 3. In [`Phase::Asking`], show [`Guide::prompt`]. Store the person's label with the prompt's origin and call
//!    [`Guide::answer`], or call [`Guide::skip`] or [`Guide::stop`].
//! 4. When a round has ended and the model has learned from it, call [`Guide::measure_change`].
//!
//! A sample is named by its index in `labels`, which holds the present label of every sample.
//!
//! ```
//! use textonic::learn::guide::{Guide, Phase, Work};
//!
//! let labels = vec![None; 4];
//! let mut guide = Guide::default();
//! guide.begin(&labels);
//! let Some(Work::Ask(request)) = guide.next_work(&labels, 0) else { panic!("an overview comes first") };
//!
//! // A map of the candidates would give these two clusters.
//! guide.start_round(&request, &[vec![0, 2], vec![1, 3]], None);
//! assert_eq!(guide.prompt().unwrap().samples, [0, 2]);
//! assert_eq!(guide.answer(7, |sample| sample % 2 == 0), Phase::Asking);
//! assert_eq!(guide.skip(), Phase::NeedsWork);
//! ```

use crate::labels::{ClassId, IGNORED, Label, Origin};
use crate::math::{self, Random};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::sync::Arc;

/// The thesis's schedule starts with this many rounds of active learning,
const OPENING_ACTIVE_ROUNDS: usize = 4;
/// and then has this many rounds of co-training before each further one.
pub const COTRAINING_ROUNDS: usize = 4;

/// A question shows this many of its samples, which are taken in at a glance.
const SHOWN_SAMPLES: usize = 9;

/// When a round changes the class of a smaller share of the samples than this, the person is advised to stop.
const CONVERGED_CHANGE: f32 = 0.03;

/// What a round of questions is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoundKind {
    /// A coarse map of everything, to start from: [`Question::overview`](super::active::Question::overview).
    Overview,
    /// What the model is least sure of: [`Question::doubtful`](super::active::Question::doubtful).
    Uncertain,
}

impl RoundKind {
    /// The origin of the labels that answer its questions.
    pub fn origin(self) -> Origin {
        match self {
            Self::Overview => Origin::Cluster,
            Self::Uncertain => Origin::Answer,
        }
    }

    /// The kind of that round of the guided mode, or `None` for a round of co-training.
    fn scheduled(round: usize) -> Option<Self> {
        match round {
            0 => Some(Self::Overview),
            1..=OPENING_ACTIVE_ROUNDS => Some(Self::Uncertain),
            _ if (round - OPENING_ACTIVE_ROUNDS).is_multiple_of(COTRAINING_ROUNDS + 1) => Some(Self::Uncertain),
            _ => None,
        }
    }
}

/// A round of questions that has yet to be prepared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RoundRequest {
    pub kind: RoundKind,
    /// The samples that may be asked about, rising: not skipped, and with no label as strong as an answer would be.
    pub candidates: Vec<u32>,
}

/// What has to be computed before the guided mode can go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Work {
    Ask(RoundRequest),
    /// One round of co-training on these samples, which are rising. It costs the person no decision.
    CoTrain {
        unlabelled: Vec<u32>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// No round is open, and the guided mode is off.
    Idle,
    /// No round is open, and the guided mode is on: [`Guide::next_work`] has something to do.
    NeedsWork,
    /// [`Guide::prompt`] has a question.
    Asking,
}

/// The question in front of the person: what do most of these samples show?
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prompt<'a> {
    /// Rising.
    pub samples: &'a [u32],
    /// The origin to give their label.
    pub origin: Origin,
    /// It is question `number` of `total` in its round, counted from one.
    pub number: usize,
    pub total: usize,
}

impl Prompt<'_> {
    /// The samples to show: a fair draw, and always the same one.
    pub fn shown(&self) -> Vec<u32> {
        Random::new(0).choose(self.samples, SHOWN_SAMPLES)
    }
}

/// The learning curve after one round.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CurvePoint {
    /// The questions answered or skipped so far, in all rounds.
    pub decisions: usize,
    /// The share of the round's answers that the model already gave before the round.
    pub known: f32,
    /// The share of samples whose predicted class its answers changed, once that is measured.
    pub changed: Option<f32>,
    /// Fewer than half of its questions were answered, so a small change says little.
    pub is_short: bool,
}

impl CurvePoint {
    /// Whether the result has almost stopped changing, so that this is a good time to stop.
    pub fn has_converged(&self) -> bool {
        !self.is_short && self.changed.is_some_and(|changed| changed < CONVERGED_CHANGE)
    }
}

#[derive(Clone, Debug)]
struct Round {
    kind: RoundKind,
    /// The samples of each question.
    questions: Vec<Arc<[u32]>>,
    /// The index of the open question.
    current: usize,
    /// The model's class for every sample when the round started.
    predictions: Option<Arc<[ClassId]>>,
    /// The answers that were compared with those predictions, and how many of them agreed.
    compared: usize,
    agreed: usize,
}

/// The state of guided labelling in one project. The [module](self) says how to drive it.
///
/// Its copies share their large parts, so one can be kept for each answer that may be undone.
#[derive(Clone, Debug, Default)]
pub struct Guide {
    /// The guided mode's next place in its schedule, while it is on.
    next_round: Option<usize>,
    round: Option<Round>,
    /// Samples that are not asked about again, under the numbering that `numbering` stands for.
    skipped: Vec<Arc<[u32]>>,
    numbering: u64,
    decisions: usize,
    curve: Vec<CurvePoint>,
    /// The predictions from before the curve's last round, until its change is measured.
    unmeasured: Option<Arc<[ClassId]>>,
}

impl Guide {
    /// Goes on with a learning curve from before.
    pub fn resume(&mut self, curve: Vec<CurvePoint>) {
        self.decisions = curve.last().map_or(0, |last| last.decisions);
        self.curve = curve;
    }

    pub fn phase(&self) -> Phase {
        match (&self.round, self.next_round) {
            (Some(_), _) => Phase::Asking,
            (None, Some(_)) => Phase::NeedsWork,
            (None, None) => Phase::Idle,
        }
    }

    /// Turns the guided mode on, from the start of its schedule. Call [`Self::next_work`] next.
    ///
    /// The overview is left out if two classes have labels, since a model can then be trained already.
    pub fn begin(&mut self, labels: &[Option<Label>]) {
        let classes = labels.iter().flatten().map(|label| label.class).filter(|&class| class != IGNORED);
        let has_two_classes = classes.unique().nth(1).is_some();
        self.next_round = Some(if has_two_classes { 1 } else { 0 });
    }

    /// Turns the guided mode off, and requests a single round about the most uncertain samples.
    ///
    /// `numbering` is as for [`Self::next_work`].
    pub fn suggest(&mut self, labels: &[Option<Label>], numbering: u64) -> RoundRequest {
        self.next_round = None;
        self.request(RoundKind::Uncertain, labels, numbering)
    }

    /// Moves on in the guided mode's schedule, and says what that round needs. `None` if the mode is off.
    ///
    /// `numbering` is any key that changes when the samples are numbered anew. Skipped samples are then forgotten.
    pub fn next_work(&mut self, labels: &[Option<Label>], numbering: u64) -> Option<Work> {
        let round = self.next_round?;
        self.next_round = Some(round + 1);
        Some(match RoundKind::scheduled(round) {
            Some(kind) => Work::Ask(self.request(kind, labels, numbering)),
            None => Work::CoTrain { unlabelled: unlabelled(labels) },
        })
    }

    fn request(&mut self, kind: RoundKind, labels: &[Option<Label>], numbering: u64) -> RoundRequest {
        if self.numbering != numbering {
            self.numbering = numbering;
            self.skipped.clear();
        }
        let mut candidates = samples_where(labels, |label| label.is_none_or(|label| label.origin < kind.origin()));
        let skipped: HashSet<&u32> = self.skipped.iter().flat_map(|samples| samples.iter()).collect();
        candidates.retain(|sample| !skipped.contains(sample));
        RoundRequest { kind, candidates }
    }

    /// Opens the requested round. One that is still open is dropped, and leaves no point on the curve.
    ///
    /// - `clusters`: for each question in turn, rising indices into the request's candidates, as from
    ///   [`Question::clusters`](super::active::Question::clusters).
    /// - `predictions`: the present model's class for every sample, if there is a model. Only the curve needs them.
    pub fn start_round(
        &mut self,
        request: &RoundRequest,
        clusters: &[Vec<usize>],
        predictions: Option<Vec<ClassId>>,
    ) -> Phase {
        let samples_of = |cluster: &Vec<usize>| cluster.iter().map(|&index| request.candidates[index]).collect();
        let questions = clusters.iter().map(samples_of).collect();
        if let Some(predictions) = &predictions {
            self.measure_change(predictions);
        }
        self.unmeasured = None;
        let predictions = predictions.map(Arc::from);
        self.round = Some(Round { kind: request.kind, questions, current: 0, predictions, compared: 0, agreed: 0 });
        if clusters.is_empty() {
            self.end_round();
        }
        self.phase()
    }

    /// The open question, if there is one.
    pub fn prompt(&self) -> Option<Prompt<'_>> {
        let round = self.round.as_ref()?;
        Some(Prompt {
            samples: &round.questions[round.current],
            origin: round.kind.origin(),
            number: round.current + 1,
            total: round.questions.len(),
        })
    }

    /// Hears that the person gave `class` to the samples for which `was_labelled` holds.
    ///
    /// That answers the open question if any of its samples is among them. Otherwise it stays open.
    pub fn answer(&mut self, class: ClassId, was_labelled: impl Fn(u32) -> bool) -> Phase {
        let Some(round) = &mut self.round else { return self.phase() };
        let samples = &round.questions[round.current];
        if !samples.iter().any(|&sample| was_labelled(sample)) {
            return Phase::Asking;
        }
        if let Some(predictions) = &round.predictions {
            let predicted = math::majority(samples.iter().map(|&sample| predictions[sample as usize]));
            round.compared += 1;
            if predicted == Some(class) {
                round.agreed += 1;
            }
        }
        self.advance()
    }

    /// Hears that the person, looking closer, labelled a part of the open question. It ends when none is left.
    pub fn answer_in_part(&mut self, class: ClassId, was_labelled: impl Fn(u32) -> bool) -> Phase {
        let Some(round) = &mut self.round else { return self.phase() };
        let samples = &mut round.questions[round.current];
        let rest: Arc<[u32]> = samples.iter().copied().filter(|&sample| !was_labelled(sample)).collect();
        if rest.is_empty() {
            return self.answer(class, was_labelled);
        }
        *samples = rest;
        Phase::Asking
    }

    /// Passes over the open question. Its samples are not asked about again.
    pub fn skip(&mut self) -> Phase {
        if let Some(round) = &self.round {
            self.skipped.push(round.questions[round.current].clone());
        }
        self.advance()
    }

    /// Ends the open round early, and turns the guided mode off.
    pub fn stop(&mut self) {
        self.next_round = None;
        self.end_round();
    }

    /// Whether the last point of the curve waits for [`Self::measure_change`].
    pub fn is_measuring(&self) -> bool {
        self.unmeasured.is_some()
    }

    /// Completes the last point of the curve, by the `predictions` of a model that has learned from its round.
    pub fn measure_change(&mut self, predictions: &[ClassId]) {
        if let (Some(before), Some(point)) = (self.unmeasured.take(), self.curve.last_mut()) {
            point.changed = changed_share(&before, predictions);
        }
    }

    /// The questions answered or skipped so far.
    pub fn decisions(&self) -> usize {
        self.decisions
    }

    /// A point for each round in which an answer could be compared with a model's.
    pub fn curve(&self) -> &[CurvePoint] {
        &self.curve
    }

    fn advance(&mut self) -> Phase {
        if let Some(round) = &mut self.round {
            self.decisions += 1;
            round.current += 1;
            if round.current == round.questions.len() {
                self.end_round();
            }
        }
        self.phase()
    }

    fn end_round(&mut self) {
        let Some(round) = self.round.take() else { return };
        if round.compared > 0 {
            let known = round.agreed as f32 / round.compared as f32;
            let is_short = 2 * round.compared < round.questions.len();
            self.curve.push(CurvePoint { decisions: self.decisions, known, changed: None, is_short });
            self.unmeasured = round.predictions;
        }
    }
}

/// The samples that co-training may label, rising.
pub fn unlabelled(labels: &[Option<Label>]) -> Vec<u32> {
    samples_where(labels, |label| label.is_none())
}

fn samples_where(labels: &[Option<Label>], is_wanted: impl Fn(Option<Label>) -> bool) -> Vec<u32> {
    labels.iter().positions(|&label| is_wanted(label)).map(|sample| sample as u32).collect()
}

/// `None` if the two are not of the same number of samples.
fn changed_share(earlier: &[ClassId], later: &[ClassId]) -> Option<f32> {
    if earlier.len() != later.len() {
        return None;
    }
    let changed = earlier.iter().zip(later).filter(|(earlier, later)| earlier != later).count();
    Some(changed as f32 / earlier.len() as f32)
}
