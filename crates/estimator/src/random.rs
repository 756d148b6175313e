use rand::SeedableRng;

/// The random generator of every estimator. Its sequence is the same on every platform.
pub type Generator = rand_xoshiro::Xoshiro256PlusPlus;

/// The generator for `seed`.
pub fn generator(seed: u64) -> Generator {
    Generator::seed_from_u64(seed)
}
