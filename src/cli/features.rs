//! `textonic features`

use crate::args::FeaturesArgs;
use crate::inputs::{self, Input};
use crate::output::{or_complain, write_atomically};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use std::io::{BufReader, BufWriter, Read, Seek, Write};
use textonic::exchange::{names, table};
use textonic::features::FeatureConfig;
use textonic::imaging::{self, IntensityRange};
use textonic::labels::Unit;
use textonic::math::{self, Matrix};

/// An image's patches are thousands of rows, so each core holds only a few images' at a time.
const PATCHED_IMAGES_PER_CORE: usize = 6;

pub fn run(args: &FeaturesArgs) -> Result<()> {
    let is = |extension| names::has_extension(&args.output.to_string_lossy(), &[extension]);
    ensure!(is("npy") || is("csv"), "the output must end in .npy or .csv");
    let mut config = FeatureConfig {
        features: args.features.clone(),
        unit: Unit::of_patch_side(args.patch),
        ..FeatureConfig::default()
    };
    config.check()?;
    let inputs = inputs::expand(&args.inputs, None)?;
    if config.spec().needs_range() {
        config.range = inputs::stream("Measuring the range", &inputs, range_of).flatten().reduce(IntensityRange::union);
    }
    let held = if config.unit.is_patch() { PATCHED_IMAGES_PER_CORE } else { inputs::RESULTS_PER_CORE };
    let blocks = inputs::stream_holding(held, "Extracting features", &inputs, |input| rows_of(input, &config))
        .filter_map(or_complain)
        .flatten();
    let dims = config.spec().dims();
    write_atomically(&args.output, |out| if is("npy") { write_npy(out, dims, blocks) } else { write_csv(out, blocks) })
}

/// A file that cannot be read has none here. It is reported when its features are extracted.
fn range_of(input: &Input) -> Option<IntensityRange> {
    let bytes = inputs::read(&input.path).ok()?;
    let (_, range) = imaging::survey(&bytes).ok()?;
    range
}

fn rows_of(input: &Input, config: &FeatureConfig) -> Result<Vec<Matrix>> {
    let bytes = inputs::read(&input.path)?;
    let pages = || {
        (0..imaging::headers(&bytes)?.len())
            .map(|page| config.features_of(&imaging::decode(&bytes, page)?))
            .collect::<textonic::Result<_>>()
    };
    pages().with_context(|| input.path.display().to_string())
}

/// Numbers alone, so that the file loads as the same array as the .npy.
fn write_csv(out: &mut impl Write, blocks: impl Iterator<Item = Matrix>) -> Result<()> {
    for block in blocks {
        for row in math::rows(&block) {
            writeln!(out, "{}", row.iter().format(","))?;
        }
    }
    Ok(())
}

/// The header holds the number of rows, which a bad file changes, so the rows wait in a scratch file.
fn write_npy(out: &mut impl Write, dims: usize, blocks: impl Iterator<Item = Matrix>) -> Result<()> {
    let mut scratch = BufWriter::new(tempfile::tempfile()?);
    let mut counts = Vec::new();
    for block in blocks {
        scratch.write_all(bytemuck::cast_slice(block.as_slice().expect("row-major")))?;
        counts.push(block.nrows());
    }
    scratch.rewind()?;
    let mut scratch = BufReader::new(scratch.into_inner()?);
    let read_back = |&count: &usize| {
        let mut values = vec![0.0; count * dims];
        textonic::Context::about(scratch.read_exact(bytemuck::cast_slice_mut(&mut values)), "the scratch file")?;
        Ok(math::matrix(values, dims))
    };
    Ok(table::write_npy(out, [counts.iter().sum(), dims], counts.iter().map(read_back))?)
}
