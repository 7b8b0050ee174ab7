//! Self-attention, with both of its products in integers.

use super::DIMS;
use super::activations::softmax;
use super::panel::{LANES, Lanes, Panel};
use super::product::{can_multiply, multiply};

pub const HEAD_DIMS: usize = 64;
/// For queries and keys, whose product has only [`HEAD_DIMS`] terms.
const KEY_LIMIT: i16 = 4095;
/// Probabilities get more of the bits than values, as many small ones add up.
const PROBABILITY_LIMIT: i16 = 8191;
const VALUE_LIMIT: i16 = 681;
const _: () = assert!(can_multiply(KEY_LIMIT, KEY_LIMIT, HEAD_DIMS));
const _: () = assert!(can_multiply(VALUE_LIMIT, PROBABILITY_LIMIT, usize::MAX));

/// Mixes the values of the first `count` tokens. Each token has its queries, then its keys, then its values.
///
/// The queries are already scaled so that a score is a power of two.
pub fn attend(tokens: &[Lanes], count: usize, out: &mut [Lanes]) {
    let groups = || tokens.chunks_exact(3 * DIMS);
    let mut scores = vec![[Lanes::ZERO; LANES]; groups().len()];
    for head in (0..DIMS).step_by(HEAD_DIMS) {
        let keys: Vec<Panel> =
            groups().map(|group| Panel::new(&group[DIMS + head..][..HEAD_DIMS], KEY_LIMIT)).collect();
        let values: Vec<Panel> =
            (head..head + HEAD_DIMS).step_by(LANES).map(|first| values_by_channel(tokens, first, count)).collect();
        for (group, out) in groups().zip(out.chunks_exact_mut(DIMS)) {
            let queries = Panel::new(&group[head..][..HEAD_DIMS], KEY_LIMIT);
            for (index, (keys, scores)) in keys.iter().zip(&mut scores).enumerate() {
                multiply(keys, count - index * LANES, &queries, &Lanes::ZERO, scores);
            }
            let probabilities = softmax(&scores.as_flattened()[..count], PROBABILITY_LIMIT);
            for (values, out) in values.iter().zip(out[head..].as_chunks_mut().0) {
                multiply(values, LANES, &probabilities, &Lanes::ZERO, out);
            }
        }
    }
}

/// The values of [`LANES`] channels from `first` on, with a lane for each channel and a term for each token.
fn values_by_channel(tokens: &[Lanes], first: usize, count: usize) -> Panel {
    let mut terms = vec![Lanes::ZERO; count.next_multiple_of(LANES)];
    for (group, terms) in tokens.chunks_exact(3 * DIMS).zip(terms.as_chunks_mut::<LANES>().0) {
        let channels = &group[2 * DIMS + first..][..LANES];
        for (token, term) in terms.iter_mut().enumerate() {
            for (value, channel) in term.0.iter_mut().zip(channels) {
                *value = channel.0[token];
            }
        }
    }
    Panel::new(&terms[..count], VALUE_LIMIT)
}
