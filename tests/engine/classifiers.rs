use crate::reference;
use crate::support::*;
use strum::VariantArray;
use textonic::classify::{Classifier, Coding, Decoding, Examples, Method, Options, Svm};
use textonic::math::{self, Distance, Matrix};

fn reference_examples() -> Examples {
    Examples::new(reference("train"), (0..300).map(|row| row % 3).collect())
}

fn labels_of(probabilities: &Matrix) -> Vec<u16> {
    math::rows(probabilities).map(|row| math::argmax(row) as u16).collect()
}

fn every_kind() -> impl Iterator<Item = Options> {
    let plain = Method::VARIANTS.iter().map(|&classifier| Options { classifier, ..Options::default() });
    let by_distance = itertools::iproduct!([Method::Knn, Method::Som, Method::Svm], Distance::VARIANTS)
        .map(|(classifier, &distance)| Options { classifier, distance: Some(distance), ..Options::default() });
    plain.chain(by_distance).chain(
        itertools::iproduct!(Coding::VARIANTS, Decoding::VARIANTS).map(|(&coding, &decoding)| Options {
            classifier: Method::Svm,
            coding,
            decoding,
            ..Options::default()
        }),
    )
}

#[test]
fn the_svm_decides_as_scikit_learn_does() {
    for distance in [Distance::ChiSquared, Distance::Euclidean] {
        let options = Options { c: Some(2.0), ..Options::default() };
        let test = reference("test");
        let svm = Svm::fit(&reference_examples(), distance, &options);
        assert_close(&svm.decisions(test.view()), &reference(&format!("decisions {distance}")), 0.01);
        // The sigmoids rest on random folds, so probabilities agree only as well as two runs of scikit-learn do.
        assert_close(&svm.predict_proba(test.view()), &reference(&format!("probabilities {distance}")), 0.07);
        let against_all =
            Svm::fit(&reference_examples(), distance, &Options { coding: Coding::OneAgainstAll, ..options });
        assert_close(&against_all.decisions(test.view()), &reference(&format!("against all {distance}")), 0.01);
    }
}

#[test]
fn logistic_regression_is_that_of_scikit_learn() {
    let classifier =
        Classifier::fit(&reference_examples(), &Options { classifier: Method::Logistic, ..Options::default() })
            .unwrap();
    assert_close(&classifier.predict_proba(reference("test").view()), &reference("logistic"), 0.005);
}

#[test]
fn every_classifier_learns_clusters_and_gives_probabilities() {
    let (rows, labels) = clusters(5, 40, 12, 0.4, 1);
    let (test, truth) = clusters(5, 40, 12, 0.4, 2);
    for options in every_kind() {
        let probabilities =
            Classifier::fit(&Examples::new(rows.clone(), labels.clone()), &options).unwrap().predict_proba(test.view());
        assert!(share_equal(&labels_of(&probabilities), &truth) > 0.9, "{options:?}");
        assert_close(&probabilities.sum_axis(ndarray::Axis(1)), &[1.0; 200], 1e-3);
    }
}

#[test]
fn confidence_is_about_as_high_as_accuracy() {
    let (rows, labels) = clusters(4, 150, 6, 1.0, 1);
    let (test, truth) = clusters(4, 500, 6, 1.0, 2);
    for classifier in [Method::Svm, Method::Discriminant, Method::Logistic] {
        let probabilities = Classifier::fit(
            &Examples::new(rows.clone(), labels.clone()),
            &Options { classifier, ..Options::default() },
        )
        .unwrap()
        .predict_proba(test.view());
        let confidence = math::rows(&probabilities).map(|row| row[math::argmax(row)]).sum::<f32>() / 2000.0;
        let accuracy = share_equal(&labels_of(&probabilities), &truth);
        assert!(
            accuracy < 0.9 && (confidence - accuracy).abs() < 0.06,
            "{classifier}: {confidence} against {accuracy}"
        );
    }
}

#[test]
fn one_sample_a_class_or_very_unequal_classes_are_learnt() {
    let (rows, labels) = clusters(3, 60, 12, 0.05, 1);
    let all = Examples::new(rows, labels);
    for (options, chosen) in itertools::iproduct!(
        every_kind().collect::<Vec<_>>(),
        [vec![0, 1, 2], (0..180).filter(|row| row % 3 == 0 || *row < 3).collect()]
    ) {
        let probabilities =
            Classifier::fit(&all.select(&chosen), &options).unwrap().predict_proba(math::span(&all.rows.view(), 0..9));
        assert_eq!(labels_of(&probabilities), all.labels[..9], "{options:?} from {} samples", chosen.len());
    }
}

#[test]
fn one_class_and_contradicting_duplicates_give_probabilities() {
    for (options, labels) in
        itertools::iproduct!(every_kind().collect::<Vec<_>>(), [vec![0; 6], vec![0, 1, 0, 1, 0, 1]])
    {
        let examples = Examples::new(Matrix::from_elem((6, 4), 0.25), labels);
        let probabilities = Classifier::fit(&examples, &options).unwrap().predict_proba(examples.rows.view());
        assert!(math::rows(&probabilities).all(|row| (row.iter().sum::<f32>() - 1.0).abs() < 1e-3), "{options:?}");
    }
}

#[test]
fn the_grid_search_finds_a_kernel_narrow_enough_for_a_chequerboard() {
    let mut random = math::Random::new(0);
    let rows = Matrix::from_shape_simple_fn((900, 2), || 4.0 * random.unit());
    let all =
        Examples::new(rows.clone(), math::rows(&rows).map(|point| (point[0] as u16 + point[1] as u16) % 2).collect());
    let train = all.select(&(0..600).collect::<Vec<_>>());
    let test = all.select(&(600..900).collect::<Vec<_>>());
    let accuracy = |c| {
        share_equal(
            &labels_of(
                &Svm::fit(&train, Distance::Euclidean, &Options { c, ..Options::default() })
                    .predict_proba(test.rows.view()),
            ),
            &test.labels,
        )
    };
    assert!(accuracy(None) > 0.88 && accuracy(Some(1.0)) < 0.7);
}

#[test]
fn the_blocked_solver_solves() {
    let mut random = math::Random::new(0);
    let [factor, expected] = [130, 3].map(|columns| Matrix::from_shape_simple_fn((130, columns), || random.normal()));
    let positive = factor.dot(&factor.t()) + Matrix::eye(130) * 5.0;
    assert_close(&math::solve_positive(positive.clone(), positive.dot(&expected).view()), &expected, 1e-3);
}
