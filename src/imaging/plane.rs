//! One value per pixel, row by row.

use super::Rect;

/// An image of one channel of any type. `data` has `width * height` values.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Plane<T> {
    pub width: usize,
    pub height: usize,
    pub data: Vec<T>,
}

impl<T: Copy> Plane<T> {
    pub fn filled(width: usize, height: usize, value: T) -> Self {
        Self { width, height, data: vec![value; width * height] }
    }

    pub fn from_fn(width: usize, height: usize, mut value: impl FnMut(usize, usize) -> T) -> Self {
        let mut data = Vec::with_capacity(width * height);
        for y in 0..height {
            data.extend((0..width).map(|x| value(x, y)));
        }
        Self { width, height, data }
    }

    pub fn map<U>(&self, change: impl FnMut(T) -> U) -> Plane<U> {
        Plane { width: self.width, height: self.height, data: self.data.iter().copied().map(change).collect() }
    }

    #[inline(always)]
    pub fn at(&self, x: usize, y: usize) -> T {
        self.data[y * self.width + x]
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[T] {
        &self.data[y * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        &mut self.data[y * self.width..][..self.width]
    }

    /// At another size, with the value that is nearest to each pixel.
    pub fn sampled(&self, width: usize, height: usize) -> Self {
        let nearest = |at: usize, len: usize, own: usize| ((at as f64 + 0.5) * own as f64 / len as f64) as usize;
        let columns: Vec<usize> = (0..width).map(|x| nearest(x, width, self.width)).collect();
        let rows = (0..height).map(|y| self.row(nearest(y, height, self.height)));
        Self { width, height, data: rows.flat_map(|row| columns.iter().map(|&x| row[x])).collect() }
    }

    /// A copy of `area`, which must lie within the plane.
    pub fn cropped(&self, area: Rect) -> Self {
        let rows: Vec<&[T]> = (area.y..area.y + area.height).map(|y| &self.row(y)[area.x..][..area.width]).collect();
        Self { width: area.width, height: area.height, data: rows.concat() }
    }

    /// Lays `part` over it with its corner at that place. It must lie within the plane.
    pub fn paste(&mut self, part: &Self, x: usize, y: usize) {
        for row in 0..part.height {
            self.row_mut(y + row)[x..][..part.width].copy_from_slice(part.row(row));
        }
    }

    /// The rectangle must lie within the plane.
    pub fn fill(&mut self, rect: Rect, value: T) {
        for y in rect.y..rect.y + rect.height {
            self.row_mut(y)[rect.x..][..rect.width].fill(value);
        }
    }
}

impl Plane<i32> {
    /// The sum of each square of `side` pixels. What is left over at the right and the bottom is dropped.
    pub fn block_sums(&self, side: usize) -> Self {
        let mut sums = Self::filled(self.width / side, self.height / side, 0);
        for y in 0..sums.height * side {
            for (sum, block) in sums.row_mut(y / side).iter_mut().zip(self.row(y).chunks_exact(side)) {
                *sum += block.iter().sum::<i32>();
            }
        }
        sums
    }
}

/// The index that stands for `index` when `0..len` is mirrored about its first and last elements.
///
/// This is the border mode that `numpy.pad` calls `reflect`.
///
/// ```
/// let indices = [-2, -1, 0, 3, 4, 5].map(|index| textonic::imaging::mirror(index, 4));
/// assert_eq!(indices, [2, 1, 0, 3, 2, 1]);
/// ```
#[inline(always)]
pub fn mirror(index: isize, len: usize) -> usize {
    if (0..len as isize).contains(&index) {
        return index as usize;
    }
    let period = (2 * (len as isize - 1)).max(1);
    let folded = index.rem_euclid(period);
    folded.min(period - folded) as usize
}
