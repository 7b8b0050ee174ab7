//! Two overlapping classes of unequal size, for which the best answers are known.

use crate::support::assert_close;
use strum::VariantArray;
use textonic::classify::{Balance, Classifier, Examples, Method, Options, count_right};
use textonic::math::{self, Matrix, Random};

/// One in ten is of the rare class. The centres are one deviation apart.
fn examples(count: usize, seed: u64) -> Examples {
    let mut random = Random::new(seed);
    let is_rare = |row: usize| row.is_multiple_of(10);
    let rows = Matrix::from_shape_fn((count, 2), |(row, axis)| random.normal() + f32::from(is_rare(row) && axis == 0));
    Examples::new(rows, (0..count).map(|row| u16::from(is_rare(row))).collect())
}

fn probabilities(classifier: Method, balance: Balance, test: &Examples) -> Matrix {
    let options = Options { classifier, balance, k: 25, map: Some((4, 4)), ..Options::default() };
    let fitted = Classifier::fit(&examples(800, 0), &options).unwrap();
    let loaded = Classifier::load(fitted.method(), fitted.parameters(), 2, fitted.rooted).unwrap();
    loaded.predict_proba(test.rows.view())
}

fn recalls(probabilities: &Matrix, test: &Examples) -> Vec<f32> {
    let recall = |members: Vec<usize>| {
        let own = test.select(&members);
        count_right(&math::select(probabilities.view(), &members), &own.labels) as f32 / own.len() as f32
    };
    test.by_class().into_iter().map(recall).collect()
}

#[test]
fn every_method_can_count_classes_alike_or_by_their_size() {
    let test = examples(4000, 1);
    for &method in Method::VARIANTS {
        // With the border midway, 69% of each class are right. With the fewest errors, 99.6% and 4%.
        let equal = recalls(&probabilities(method, Balance::Equal, &test), &test);
        assert!(equal.iter().all(|&recall| recall > 0.4), "{method}: {equal:?}");
        let by_size = recalls(&probabilities(method, Balance::Frequency, &test), &test);
        assert!(by_size[0] > 0.96 && by_size[1] < 0.25, "{method}: {by_size:?}");
    }
}

#[test]
fn the_default_spares_the_common_class_and_is_as_sure_as_it_is_right() {
    let test = examples(4000, 1);
    let default = recalls(&probabilities(Method::Auto, Balance::Auto, &test), &test);
    assert!(default[0] > 0.82 && default[1] > 0.25, "{default:?}");
    for &balance in Balance::VARIANTS {
        let shares = probabilities(Method::Auto, balance, &test);
        let confidence = math::rows(&shares).map(|row| row[math::argmax(row)]).sum::<f32>() / test.len() as f32;
        assert_close([&confidence], [&(count_right(&shares, &test.labels) as f32 / test.len() as f32)], 0.04);
    }
}
