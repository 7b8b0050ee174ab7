//! One value per pixel, row by row.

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
