use super::{PER_KIND, Project};
use crate::support::assert_refused;
use itertools::Itertools;
use textonic::jobs::mapping::{Compare, FindSimilar, Flood, MakeIsomap, MakeSom, TryNeighbourhoods};
use textonic::labels::PatchRef;
use textonic::maps::Neighbourhood;
use textonic::maps::isomap::Point;
use textonic::train::MapSettings;

fn make_som(project: &Project) -> MakeSom {
    let settings = MapSettings::default();
    MakeSom { store: project.store.clone(), patch_refs: project.patch_refs(), settings, fitted_som: None }
}

fn make_isomap(project: &mut Project, earlier: Vec<Option<Point>>) -> Vec<Point> {
    let settings = MapSettings::default();
    let job = MakeIsomap { store: project.store.clone(), patch_refs: project.patch_refs(), settings, earlier };
    project.host.run(job).output.points
}

/// Whether the nearest other point to each is of its own kind.
fn keeps_kinds_together(points: &[Point]) -> bool {
    let distance = |a: usize, b: usize| (points[a][0] - points[b][0]).hypot(points[a][1] - points[b][1]);
    (0..points.len()).all(|own| {
        let others = (0..points.len()).filter(|&other| other != own);
        others.min_by(|&a, &b| distance(own, a).total_cmp(&distance(own, b))).unwrap() / PER_KIND == own / PER_KIND
    })
}

#[test]
fn a_som_sorts_the_kinds_apart_and_places_samples_again_where_they_were() {
    let mut project = Project::of_textures();
    let layout = project.host.run(make_som(&project)).output;
    assert!(layout.members.concat().into_iter().sorted().eq(0..3 * PER_KIND as u32));
    for (node, members) in (0..).zip(&layout.members) {
        let winners = members.iter().map(|&member| layout.winners[member as usize]).collect_vec();
        assert!(winners.iter().all(|winner| winner.index == node));
        assert!(winners.is_sorted_by_key(|winner| winner.distance));
        assert!(members.iter().map(|&member| member as usize / PER_KIND).all_equal());
    }

    let patch_refs = project.patch_refs()[PER_KIND..].to_vec();
    let job = MakeSom { patch_refs, fitted_som: Some(layout.fitted_som.clone()), ..make_som(&project) };
    let again = project.host.run(job).output;
    assert!(again.winners.iter().map(|won| won.index).eq(layout.winners[PER_KIND..].iter().map(|won| won.index)));
}

#[test]
fn a_pack_is_read_once_however_many_jobs_use_it() {
    let mut project = Project::of_textures();
    let before = project.host.reads();
    project.host.run(make_som(&project));
    make_isomap(&mut project, Vec::new());
    assert_eq!(project.host.reads(), before + 1);
}

#[test]
fn a_map_of_nothing_or_of_a_lost_pack_is_an_error() {
    let mut project = Project::of_textures();
    let of_nothing = MakeSom { patch_refs: Vec::new(), ..make_som(&project) };
    assert_refused(project.host.try_run(of_nothing), "at least one sample");
    project.host.delete(&project.store.packs[0].part);
    assert_refused(project.host.try_run(make_som(&project)), "gone");
}

#[test]
fn an_isomap_keeps_earlier_points_and_places_new_ones_among_their_kind() {
    let mut project = Project::of_textures();
    let first = make_isomap(&mut project, Vec::new());
    assert!(first.len() == 3 * PER_KIND && keeps_kinds_together(&first), "{first:?}");

    // An earlier map that no fit would give: each kind at a point of its own. Two of each kind are new.
    let point_of = |sample: usize| [100.0 * (sample / PER_KIND) as f32, 5.0];
    let earlier = (0..3 * PER_KIND).map(|sample| (sample % PER_KIND >= 2).then(|| point_of(sample))).collect_vec();
    for (sample, point) in make_isomap(&mut project, earlier.clone()).into_iter().enumerate() {
        assert!(earlier[sample].is_none_or(|earlier| earlier == point));
        assert!((point[0] - point_of(sample)[0]).abs() < 25.0, "sample {sample} is at {point:?}");
    }
}

#[test]
fn neighbourhoods_smaller_than_a_kind_leave_the_other_kinds_out() {
    let mut project = Project::of_textures();
    let settings = MapSettings::default();
    let job = TryNeighbourhoods { store: project.store.clone(), patch_refs: project.patch_refs(), settings };
    let trials = project.host.run(job).output;
    assert_eq!(trials[0].neighbourhood, Neighbourhood::Nearest(3));
    assert!((trials[0].excluded - 2.0 / 3.0).abs() < 1e-6, "{trials:?}");
    assert_eq!(trials.last().unwrap().excluded, 0.0);
}

#[test]
fn a_comparison_scores_features_by_the_labels_that_it_is_given() {
    let mut project = Project::of_textures();
    let mut accuracy = |label: fn(usize) -> Option<u16>| {
        let labels = (0..3 * PER_KIND).map(label).collect();
        let settings = MapSettings::default();
        let job = Compare { store: project.store.clone(), patch_refs: project.patch_refs(), labels, settings };
        project.host.run(job).output.comparison.labelled.map(|figures| figures.accuracy)
    };
    assert_eq!(accuracy(|sample| Some((sample / PER_KIND) as u16)), Some(1.0));
    assert_eq!(accuracy(|sample| Some((sample % PER_KIND) as u16)), Some(0.0));
    assert_eq!(accuracy(|_| None), None);
}

#[test]
fn the_most_similar_samples_are_the_seed_and_then_its_kind() {
    let mut project = Project::of_textures();
    let seed = PatchRef { image: PER_KIND as u32 + 1, patch: 0 };
    let job = FindSimilar { store: project.store.clone(), patch_refs: project.patch_refs(), seed, count: PER_KIND };
    let found = project.host.run(job).output;
    assert_eq!(found[0], PER_KIND + 1);
    assert!(found.into_iter().sorted().eq(PER_KIND..2 * PER_KIND));
}

#[test]
fn a_fill_stays_within_the_texture_of_its_seed() {
    let mut project = Project::of_mosaics();
    let truths = project.truths();
    let seed = PatchRef { image: 0, patch: 13 };
    let reached = project.host.run(Flood { store: project.store.clone(), seed, tolerance: 0.3 }).output;
    let classes = reached.iter().positions(|&is_reached| is_reached).map(|patch| truths[patch]).collect_vec();
    assert!(classes.len() > 10 && classes.iter().all(|&class| class == truths[13]), "{classes:?}");
}
