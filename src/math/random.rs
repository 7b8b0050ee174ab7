//! Seeded randomness that is the same on 32-bit and 64-bit targets.

/// The same seed gives the same draws.
///
/// ```
/// use textonic::math::Random;
///
/// let chosen = Random::new(7).sample(100, 5);
/// assert_eq!(chosen, Random::new(7).sample(100, 5));
/// assert!(chosen.len() == 5 && chosen.is_sorted());
/// ```
pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.u64(..)
    }

    /// Uniform in `0..bound`. It is drawn as a `u32`, since a `usize` would differ between targets.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.u32(..bound as u32) as usize
    }

    /// Uniform in `0..1`, from as many bits as an `f32` holds exactly.
    pub fn unit(&mut self) -> f32 {
        (self.bits() >> (u64::BITS - f32::MANTISSA_DIGITS)) as f32 / (1 << f32::MANTISSA_DIGITS) as f32
    }

    /// Standard normal, by the Box-Muller transform.
    pub fn normal(&mut self) -> f32 {
        let radius = (-2.0 * (1.0 - self.unit()).ln()).sqrt();
        let angle = std::f32::consts::TAU * self.unit();
        radius * angle.cos()
    }

    /// The Fisher-Yates shuffle.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in 1..items.len() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// At most `most` different indices below `count`, in rising order (selection sampling).
    pub fn sample(&mut self, count: usize, most: usize) -> Vec<usize> {
        let size = most.min(count);
        let mut chosen = Vec::with_capacity(size);
        for index in 0..count {
            let missing = size - chosen.len();
            if missing == 0 {
                break;
            }
            if self.below(count - index) < missing {
                chosen.push(index);
            }
        }
        chosen
    }

    /// At most `most` of the items, in their order.
    pub fn choose<T: Clone>(&mut self, items: &[T], most: usize) -> Vec<T> {
        self.sample(items.len(), most).into_iter().map(|index| items[index].clone()).collect()
    }
}
