use crate::reference;
use crate::support::*;
use strum::VariantArray;
use textonic::maps::isomap::Point;
use textonic::maps::trials;
use textonic::maps::{
    Isomap, IsomapOptions, Kernel, Lattice, Neighbourhood, Som, SomOptions, Start, Topology, Training, kmeans, quality,
};
use textonic::math::{self, Distance, Matrix, Random};

#[test]
fn a_hexagonal_node_has_six_equally_far_neighbours() {
    let lattice = Lattice { width: 11, height: 7, topology: Topology::Hexagonal };
    for node in [2 * 11 + 5, 3 * 11 + 9] {
        let distances: Vec<f32> = lattice.neighbours(node).map(|other| lattice.squared_distance(node, other)).collect();
        assert_close(&distances, &[1.0; 6], 1e-5);
        assert_eq!((0..77).filter(|&other| lattice.steps(node, other) == 1).count(), 6);
    }
    assert_eq!((0..77).filter(|&other| lattice.steps(3 * 11 + 5, other) == 2).count(), 12);
}

#[test]
fn every_kind_of_som_unfolds_over_a_rectangle() {
    let mut random = Random::new(0);
    let samples = Matrix::from_shape_fn((1500, 2), |(_, axis)| random.unit() * [11.0, 7.0][axis]);
    for (&grid, &start, &neighbourhood, &training) in
        itertools::iproduct!(Topology::VARIANTS, Start::VARIANTS, Kernel::VARIANTS, Training::VARIANTS)
    {
        let options = SomOptions {
            width: 11,
            height: 7,
            grid,
            start,
            neighbourhood,
            training,
            epochs: 20,
            ..SomOptions::default()
        };
        let som = Som::fit(samples.view(), &options).unwrap();
        let quality::SomErrors { quantisation: length, topographic: torn } = quality::som_errors(&som, samples.view());
        assert!(length < 0.5 && torn < 0.15, "{options:?}: {length}, {torn}");
        if start == Start::PrincipalComponents {
            assert!((som.codebook[(33, 0)] - som.codebook[(43, 0)]).abs() > 8.0, "rows run along the long side");
        }
    }
}

#[test]
fn nodes_stay_histograms_and_separate_clusters_under_every_distance() {
    let (samples, labels) = clusters(4, 100, 12, 0.2, 0);
    for (&distance, &training) in itertools::iproduct!(Distance::VARIANTS, Training::VARIANTS) {
        let som =
            Som::fit(samples.view(), &SomOptions { width: 6, height: 5, distance, training, ..SomOptions::default() })
                .unwrap();
        let nodes: Vec<u32> = som.assign(samples.view()).iter().map(|winner| winner.index).collect();
        assert_eq!(quality::mixed_nodes(som.lattice, &nodes, &labels), 0.0);
        assert_close(
            &som.codebook.sum_axis(ndarray::Axis(1)),
            &[1.0; 30],
            if distance == Distance::Hellinger { 0.3 } else { 1e-4 },
        );
    }
}

#[test]
fn odd_samples_get_a_map_or_a_reason() {
    for samples in [Matrix::ones((1, 3)), Matrix::ones((40, 1)), Matrix::zeros((2000, 5))] {
        assert!(
            Som::fit(samples.view(), &SomOptions::default())
                .unwrap()
                .codebook
                .iter()
                .all(|value| (value - samples[(0, 0)]).abs() < 1e-5)
        );
        let points = Isomap::fit(samples.view(), &IsomapOptions::default()).unwrap().points;
        assert_eq!(points, vec![[0.0; 2]; samples.nrows()]);
    }
    assert_refused(Som::fit(Matrix::from_elem((3, 3), f32::NAN).view(), &SomOptions::default()), "NaN");
    assert_refused(
        Som::fit(
            (-Matrix::ones((3, 3))).view(),
            &SomOptions { distance: Distance::ChiSquared, ..SomOptions::default() },
        ),
        "negative",
    );
}

fn gap(points: &[Point], a: usize, b: usize) -> f32 {
    (points[a][0] - points[b][0]).hypot(points[a][1] - points[b][1])
}

#[test]
fn isomap_unrolls_a_roll_as_scikit_learn_does() {
    let map = Isomap::fit(
        reference("roll").view(),
        &IsomapOptions { neighbourhood: Neighbourhood::Nearest(8), ..IsomapOptions::default() },
    )
    .unwrap();
    let expected: Vec<Point> = math::rows(&reference("unrolled")).map(|point| [point[0], point[1]]).collect();
    let pairs = || itertools::iproduct!(0..300, 0..300);
    let stress = pairs().map(|(a, b)| (gap(&map.points, a, b) - gap(&expected, a, b)).powi(2)).sum::<f32>()
        / pairs().map(|(a, b)| gap(&expected, a, b).powi(2)).sum::<f32>();
    assert!(stress < 1e-3 && map.residual_variance < 0.01, "{stress}, {}", map.residual_variance);
}

#[test]
fn separate_components_are_counted_and_no_point_is_lost() {
    let (samples, labels) = clusters(5, 60, 10, 0.05, 0);
    for join in [true, false] {
        let map = Isomap::fit(samples.view(), &IsomapOptions { join, ..IsomapOptions::default() }).unwrap();
        assert_eq!(map.components, [60; 5]);
        assert!(quality::isomap_accuracy(&map.points, &labels) > 0.99);
        assert!((1..300).all(|other| gap(&map.points, 0, other) > 0.0));
        let scattered = Isomap::fit(
            samples.view(),
            &IsomapOptions { neighbourhood: Neighbourhood::Within(1e-6), join, ..IsomapOptions::default() },
        )
        .unwrap();
        assert_eq!((scattered.components.len(), scattered.points.len()), (300, 300));
        assert!(scattered.points.as_flattened().iter().all(|value| value.is_finite()));
    }
    let trials = trials::try_neighbourhoods(samples.view(), Distance::Euclidean, Neighbourhood::Nearest(1));
    assert!(trials.iter().all(|trial| trial.excluded > 0.79) && trials::suggest(&trials).is_some());
}

#[test]
fn on_a_som_all_equally_near_samples_vote_and_a_crowded_node_does_not_flatter() {
    let lattice = Lattice { width: 3, height: 1, topology: Topology::Square };
    assert_eq!(quality::som_accuracy(lattice, &[0; 10], &[0, 0, 0, 0, 1, 1, 1, 1, 1, 1]), 0.6);
    assert_eq!(quality::som_accuracy(lattice, &[0, 1, 1, 1, 2], &[0, 1, 1, 1, 1]), 0.8);
    assert_eq!(quality::rate_reduction(0.8, 0.6), (0.8 - 0.6) / 0.8);
}

#[test]
fn k_means_finds_separate_clusters() {
    let (samples, labels) = clusters(6, 50, 8, 0.1, 0);
    let found = kmeans::cluster(samples.view(), 6, Distance::Hellinger, 3, &mut Random::new(0));
    assert_eq!(itertools::Itertools::unique(found.members.iter().map(|member| member.index).zip(labels)).count(), 6);
}

#[test]
fn trials_of_epsilon_find_the_gap_in_a_line() {
    // Two runs of points a unit apart, ten units between them. The twelfth neighbour is mostly six units away.
    let samples = textonic::math::matrix((0..100).map(|at| (at + 9 * (at / 60)) as f32).collect(), 1);
    let trials = trials::try_neighbourhoods(samples.view(), Distance::Euclidean, Neighbourhood::Within(1.0));
    for trial in &trials {
        let expected = if trial.neighbourhood.size() < 10.0 { 0.4 } else { 0.0 };
        assert!((trial.excluded - expected).abs() < 1e-6, "{trial:?}");
    }
    assert!((trials::suggest(&trials).unwrap().size() - 12.0).abs() < 0.01);
}

#[test]
fn a_random_start_with_a_small_first_radius_stays_tangled() {
    let mut random = textonic::math::Random::new(0);
    let samples = textonic::math::Matrix::from_shape_simple_fn((2000, 2), || random.unit());
    let torn = |first_radius| {
        let options = SomOptions { start: Start::Random, first_radius, ..SomOptions::default() };
        quality::som_errors(&Som::fit(samples.view(), &options).unwrap(), samples.view()).topographic
    };
    assert!(torn(None) < 0.1 && torn(Some(0.7)) > 0.2, "{} and {}", torn(None), torn(Some(0.7)));
}
