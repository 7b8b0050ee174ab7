//! Labels in an image's own pixel coordinates, so that they outlive any change of features, patch size or map.

use crate::imaging::{Header, Plane, Rect};
use crate::labels::Layout;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

pub type ClassId = u16;

/// Never trained on, asked about or counted.
pub const IGNORED: ClassId = ClassId::MAX;

/// A stroke is a row of discs, this close so that its edge looks straight, but never closer than half a pixel.
const DABS_PER_RADIUS: f32 = 4.0;
const MIN_DAB_SPACING: f32 = 0.5;

/// From the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// By co-training or a proposal, and not yet accepted.
    Suggested,
    /// Given to a part of a map, and so only roughly right.
    Cluster,
    /// By the cluster too, but on a map of doubtful samples, where it settles a hard case.
    Answer,
    /// Brushed, checked or imported.
    Direct,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Label {
    pub class: ClassId,
    pub origin: Origin,
}

impl Label {
    pub fn direct(class: ClassId) -> Self {
        Self { class, origin: Origin::Direct }
    }

    /// Whether a person gave it a class: it is neither a mere suggestion nor ignored.
    pub fn is_taught(self) -> bool {
        self.class != IGNORED && self.origin != Origin::Suggested
    }

    /// Whether a person gave it a class directly, and so did not just ignore it.
    pub fn is_taught_directly(self) -> bool {
        self.origin == Origin::Direct && self.is_taught()
    }

    /// Whether it goes over a model's result in the final mask.
    pub fn overrides_model(self) -> bool {
        self.origin == Origin::Direct || self.class == IGNORED
    }

    /// What a pixel holds after `new` is laid over `old`: a weaker label does not replace a stronger one.
    pub fn over(old: Option<Self>, new: Option<Self>) -> Option<Self> {
        if new.map(|label| label.origin) >= old.map(|label| label.origin) { new } else { old }
    }
}

/// Pixels side by side with one label, or none.
pub type Run = (u32, Option<Label>);

/// Equal rows of runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Strip {
    pub rows: u32,
    pub runs: Vec<Run>,
}

/// Always in its shortest form, so equal layers compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layer {
    strips: Vec<Strip>,
}

impl Layer {
    pub fn filled(width: usize, height: usize, label: Option<Label>) -> Self {
        let mut layer = Self::default();
        layer.push(height as u32, [(width as u32, label)]);
        layer
    }

    /// A direct label for a whole image.
    pub fn whole(header: &Header, class: ClassId) -> Self {
        Self::filled(header.width, header.height, Some(Label::direct(class)))
    }

    /// Adds `rows` equal rows at the bottom.
    pub fn push(&mut self, rows: u32, runs: impl IntoIterator<Item = Run>) {
        let mut merged: Vec<Run> = Vec::new();
        for (len, label) in runs.into_iter().filter(|run| run.0 > 0) {
            match merged.last_mut() {
                Some(last) if last.1 == label => last.0 += len,
                _ => merged.push((len, label)),
            }
        }
        match self.strips.last_mut() {
            _ if rows == 0 => {}
            Some(last) if last.runs == merged => last.rows += rows,
            _ => {
                merged.shrink_to_fit();
                self.strips.push(Strip { rows, runs: merged });
            }
        }
    }

    pub fn from_plane<T: Copy + PartialEq>(plane: &Plane<T>, label: impl Fn(T) -> Option<Label>) -> Self {
        let mut layer = Self::default();
        for y in 0..plane.height {
            layer.push(1, plane.row(y).chunk_by(T::eq).map(|run| (run.len() as u32, label(run[0]))));
        }
        layer
    }

    /// A label for each patch. The one sample of a whole image covers all of it, cropped or not.
    pub fn from_patches(layout: &Layout, label: impl Fn(usize) -> Option<Label>) -> Self {
        if layout.whole {
            return Self::filled(layout.width, layout.height, label(0));
        }
        let [xs, ys] = layout.edges();
        let width = layout.width as u32;
        let cols = layout.grid.cols();
        let mut layer = Self::default();
        layer.push(ys[0] as u32, [(width, None)]);
        for (row, span) in ys.windows(2).enumerate() {
            let patches =
                xs.windows(2).enumerate().map(|(col, span)| ((span[1] - span[0]) as u32, label(row * cols + col)));
            let runs = [(xs[0] as u32, None)].into_iter().chain(patches).chain([(width - xs[cols] as u32, None)]);
            layer.push((span[1] - span[0]) as u32, runs);
        }
        layer.push((layout.height - ys[ys.len() - 1]) as u32, [(width, None)]);
        layer
    }

    /// Every pixel whose centre is within `radius` of the line through `points`.
    pub fn from_stroke(width: usize, height: usize, points: &[[f32; 2]], radius: f32, label: Label) -> Self {
        let mut spans = vec![Vec::new(); height];
        for (&[ax, ay], &[bx, by]) in points.iter().zip(points.iter().skip(1).chain(points.last())) {
            let dabs = ((bx - ax).hypot(by - ay) / (radius / DABS_PER_RADIUS).max(MIN_DAB_SPACING)).ceil().max(1.0);
            for along in (0..dabs as usize).map(|dab| dab as f32 / dabs) {
                let x = ax + along * (bx - ax);
                let y = ay + along * (by - ay);
                let within = |centre: f32, reach: f32, len: usize| {
                    ((centre - reach).round() as usize).min(len)..((centre + reach).round() as usize).min(len)
                };
                for row in within(y, radius, height) {
                    let columns = within(x, (radius * radius - (row as f32 + 0.5 - y).powi(2)).max(0.0).sqrt(), width);
                    spans[row].push((columns.start as u32, columns.end as u32));
                }
            }
        }
        let mut layer = Self::default();
        for mut row in spans {
            row.sort_unstable();
            let mut runs = Vec::new();
            let mut done = 0;
            for (start, end) in row {
                runs.extend([(start.saturating_sub(done), None), (end.saturating_sub(start.max(done)), Some(label))]);
                done = done.max(end);
            }
            layer.push(1, runs.into_iter().chain([(width as u32 - done, None)]));
        }
        layer
    }

    pub fn strips(&self) -> &[Strip] {
        &self.strips
    }

    /// The strips in the form that [`align`] takes.
    pub(super) fn rows_of_runs(&self) -> Vec<(u32, &[Run])> {
        self.strips.iter().map(|strip| (strip.rows, &*strip.runs)).collect()
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        let runs: usize = self.strips.iter().map(|strip| size_of_val(&*strip.runs)).sum();
        size_of::<Self>() + self.strips.capacity() * size_of::<Strip>() + runs
    }

    pub fn is_blank(&self) -> bool {
        self.rects().next().is_none()
    }

    /// Whether any of its labels is [taught](Label::is_taught).
    pub fn is_taught(&self) -> bool {
        self.rects().any(|(_, label)| label.is_taught())
    }

    /// The labelled rectangles, from the top.
    pub fn rects(&self) -> impl Iterator<Item = (Rect, Label)> {
        let mut bottom = 0;
        self.strips.iter().flat_map(move |strip| {
            let y = bottom;
            let height = strip.rows as usize;
            bottom += height;
            let mut right = 0;
            strip.runs.iter().filter_map(move |&(len, label)| {
                let x = right;
                let width = len as usize;
                right += width;
                Some((Rect { x, y, width, height }, label?))
            })
        })
    }

    pub fn map(&self, change: impl Fn(Label) -> Option<Label>) -> Self {
        let mut layer = Self::default();
        for strip in &self.strips {
            layer.push(strip.rows, strip.runs.iter().map(|&(len, label)| (len, label.and_then(&change))));
        }
        layer
    }

    /// Pixel by pixel, what `choose` makes of this layer's label and that of another of the same size.
    pub fn combine(&self, other: &Self, choose: impl Fn(Option<Label>, Option<Label>) -> Option<Label>) -> Self {
        let mut layer = Self::default();
        for (rows, mine, theirs) in align(&self.rows_of_runs(), &other.rows_of_runs()) {
            layer.push(rows, align(mine, theirs).map(|(len, mine, theirs)| (len, choose(mine, theirs))));
        }
        layer
    }

    pub fn to_plane<T: Copy>(&self, width: usize, height: usize, value: impl Fn(Option<Label>) -> T) -> Plane<T> {
        let mut plane = Plane::filled(width, height, value(None));
        for (rect, label) in self.rects() {
            plane.fill(rect, value(Some(label)));
        }
        plane
    }

    /// For each patch, the commonest of its strongest labels: a thin stroke trains, and corrects a cluster's label.
    pub fn patch_labels(&self, layout: &Layout) -> Vec<Option<Label>> {
        self.patch_labels_keeping(layout, &[])
    }

    /// The same, except that each of the `thin` classes that wins no patch gets the one that it has most of.
    pub fn patch_labels_keeping(&self, layout: &Layout, thin: &[ClassId]) -> Vec<Option<Label>> {
        let areas = self.patch_areas(layout);
        let mut labels: Vec<_> = areas.iter().map(|areas| winner(areas)).collect();
        if thin.is_empty() {
            return labels;
        }
        let mut patches_won = labels.iter().flatten().map(|label| label.class).counts();
        let mut claims = Vec::new();
        for (patch, areas) in areas.iter().enumerate() {
            let losers = areas.iter().filter(|(label, _)| thin.contains(&label.class));
            claims.extend(losers.map(|&(label, area)| (Reverse(area), patch, label)));
        }
        for (_, patch, label) in claims.into_iter().sorted() {
            let holder = labels[patch].expect("a claimed patch has a label").class;
            if !patches_won.contains_key(&label.class) && patches_won[&holder] > 1 {
                patches_won.entry(holder).and_modify(|won| *won -= 1);
                patches_won.insert(label.class, 1);
                labels[patch] = Some(label);
            }
        }
        labels
    }

    /// For each patch, how many of its pixels have each label.
    fn patch_areas(&self, layout: &Layout) -> Vec<Vec<(Label, usize)>> {
        let [xs, ys] = layout.edges();
        let cols = layout.grid.cols();
        let mut areas: Vec<Vec<(Label, usize)>> = vec![Vec::new(); layout.grid.count()];
        for (rect, label) in self.rects() {
            for (row, height) in overlaps(&ys, rect.y, rect.height) {
                for (col, width) in overlaps(&xs, rect.x, rect.width) {
                    let areas = &mut areas[row * cols + col];
                    match areas.iter_mut().find(|(known, _)| *known == label) {
                        Some((_, area)) => *area += width * height,
                        None => areas.push((label, width * height)),
                    }
                }
            }
        }
        areas
    }
}

fn winner(areas: &[(Label, usize)]) -> Option<Label> {
    areas.iter().max_by_key(|(label, area)| (label.origin, area, Reverse(label.class))).map(|&(label, _)| label)
}

/// Each interval between `edges` that meets `start..start + len`, and by how much.
fn overlaps(edges: &[usize], start: usize, len: usize) -> impl Iterator<Item = (usize, usize)> {
    let first = edges.partition_point(|&edge| edge <= start).saturating_sub(1);
    let meeting = edges[first..].windows(2).take_while(move |span| span[0] < start + len);
    (first..)
        .zip(meeting.map(move |span| span[1].min(start + len).saturating_sub(span[0].max(start))))
        .filter(|(_, len)| *len > 0)
}

/// Cuts two sequences of (length, value) wherever either changes.
pub(super) fn align<A: Copy, B: Copy>(a: &[(u32, A)], b: &[(u32, B)]) -> impl Iterator<Item = (u32, A, B)> {
    let mut at = [0; 2];
    let mut used = [0; 2];
    std::iter::from_fn(move || {
        let &(len_a, value_a) = a.get(at[0])?;
        let &(len_b, value_b) = b.get(at[1])?;
        let lens = [len_a, len_b];
        let len = (len_a - used[0]).min(len_b - used[1]);
        for side in 0..2 {
            used[side] += len;
            if used[side] == lens[side] {
                at[side] += 1;
                used[side] = 0;
            }
        }
        Some((len, value_a, value_b))
    })
}
