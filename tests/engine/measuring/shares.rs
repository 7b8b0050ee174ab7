use itertools::{Itertools, iproduct};
use textonic::math::Random;
use textonic::measure::distribution::Bins;
use textonic::measure::shares::{CheckedPoint, corrected};

fn points<const N: usize>(counts: [[usize; N]; N]) -> Vec<CheckedPoint> {
    let cell =
        |(mapped, actual): (usize, usize)| vec![CheckedPoint { mapped, actual, weight: 1.0 }; counts[mapped][actual]];
    iproduct!(0..N, 0..N).flat_map(cell).collect()
}

/// The worked example of Olofsson et al. (2014): pixels of 30 m, and areas in hectares with their 95% margins.
#[test]
fn corrected_areas_are_those_of_the_paper() {
    let pixels = [200_000.0, 150_000.0, 3_200_000.0, 6_450_000.0];
    let answers = points([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]]);
    let expected = [[21_158.0, 6158.0], [11_686.0, 3756.0], [285_770.0, 15_510.0], [581_386.0, 16_282.0]];
    for (own, expected) in corrected(&pixels, &[0.0; 4], &answers).iter().zip(expected) {
        assert_eq!([own.share, 1.96 * own.standard_error].map(|share| (900_000.0 * share).round()), expected);
    }
}

#[test]
fn an_interval_admits_what_few_answers_cannot_show() {
    let rounded = |all: Vec<textonic::measure::shares::CorrectedShare>| {
        all.iter().map(|own| [own.low, own.share, own.high].map(|share| (1000.0 * share).round())).collect_vec()
    };
    let all_right = points([[30, 0], [0, 20]]);
    assert_eq!(rounded(corrected(&[6.0, 4.0], &[0.0; 2], &all_right)), [[540.0, 600.0, 660.0], [340.0, 400.0, 460.0]]);
    // Half is labelled directly, and that half is not in doubt.
    assert_eq!(rounded(corrected(&[6.0, 4.0], &[0.0, 10.0], &all_right))[0], [270.0, 300.0, 330.0]);
    let one_unseen = points([[50, 0], [0, 0]]);
    assert_eq!(rounded(corrected(&[8.0, 2.0], &[0.0; 2], &one_unseen)), [[740.0, 800.0, 1000.0], [0.0, 200.0, 260.0]]);
}

#[test]
fn intervals_of_fifty_answers_hold_the_truth_nineteen_times_in_twenty() {
    // Of 100 places, by mapped and true class. The mask says 30% for class 1, which truly has 40%.
    let places = points([[57, 13], [3, 27]]);
    let mut random = Random::new(0);
    let holds = |_: &usize| {
        let answers = (0..50).map(|_| places[random.below(100)]).collect_vec();
        let own = corrected(&[70.0, 30.0], &[0.0; 2], &answers)[1];
        (own.low..=own.high).contains(&0.4)
    };
    assert!((920..=980).contains(&(0..1000).filter(holds).count()));
}

#[test]
fn bins_have_round_edges_and_a_place_for_every_value() {
    let even = Bins::of(&[3.2, 7.0, 12.0], true).unwrap();
    assert_eq!((even.is_logarithmic, even.edges[0], even.edges[1], even.count()), (false, 3.0, 3.5, 18));
    assert_eq!([3.2, 3.5, 12.0].map(|value| even.index(value)), [0, 1, 17]);
    assert_eq!(even.ticks(), [4.0, 6.0, 8.0, 10.0, 12.0]);

    let wide = Bins::of(&[0.0, 0.01, 1.0], true).unwrap();
    assert_eq!((wide.is_logarithmic, wide.count(), wide.index(0.0), wide.index(0.11)), (true, 20, 0, 10));
    assert_eq!(wide.ticks(), [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0]);
    for same in [0.0, 1e-9, 5.0] {
        assert_eq!(Bins::of(&[same; 3], true).unwrap().count(), 1);
    }
}
