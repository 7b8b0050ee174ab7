//! `textonic features`

use crate::args::FeaturesArgs;
use crate::inputs::{self, Input};
use crate::output::{or_complain, write_atomically};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use std::io::{BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;
use textonic::exchange::{names, table};
use textonic::features::{Channels, FeatureConfig};
use textonic::imaging::{self, Header};
use textonic::labels::Unit;
use textonic::math::{self, Matrix};

/// An image's patches are thousands of rows, so each core holds only a few images' at a time.
const PATCHED_IMAGES_PER_CORE: usize = 6;

pub fn run(args: &FeaturesArgs, weights: Option<&Path>) -> Result<()> {
    let is = |extension| names::has_extension(&args.output.to_string_lossy(), &[extension]);
    ensure!(is("npy") || is("csv"), "the output must end in .npy or .csv");
    let config = FeatureConfig {
        features: args.features.clone(),
        unit: Unit::of_patch_side(args.patch),
        range: args.range,
        ..FeatureConfig::default()
    };
    config.check()?;
    let inputs = inputs::expand(&args.inputs, None)?;
    crate::weights::load_for(&config, weights)?;
    let held = if config.unit.is_patch() { PATCHED_IMAGES_PER_CORE } else { inputs::RESULTS_PER_CORE };
    let described =
        inputs::stream_holding(held, "Extracting features", &inputs, |input| describe(input, &config, args));
    let mut blocks = described.zip(&inputs).filter_map(|(pages, input)| Some((or_complain(pages)?, input))).peekable();
    // Each channel has columns of its own, and one table has one width.
    let dims = blocks.peek().map_or(config.spec().dims(), |(pages, _)| pages[0].ncols());
    let fitting = |(pages, input): (Vec<Matrix>, &Input)| {
        ensure!(
            pages.iter().all(|rows| rows.ncols() == dims),
            "{}: it has another number of channels than the first image; choose some with --channels, or run it apart",
            input.path.display()
        );
        Ok(pages)
    };
    let blocks = blocks.map(fitting).filter_map(or_complain).flatten();
    write_atomically(&args.output, |out| if is("npy") { write_npy(out, dims, blocks) } else { write_csv(out, blocks) })
}

/// The rows of each page. They depend on no other file.
fn describe(input: &Input, config: &FeatureConfig, args: &FeaturesArgs) -> Result<Vec<Matrix>> {
    let bytes = inputs::read(&input.path)?;
    let pages = || -> textonic::Result<Vec<Matrix>> {
        let declared = imaging::headers(&bytes)?;
        if let [only] = &declared[..] {
            let picture = imaging::decode(&bytes, 0)?;
            let config = fitted(config, &[&only.clone().measured(&picture)], args)?;
            return Ok(vec![config.features_of(&picture)?]);
        }
        let (headers, _) = imaging::survey(&bytes)?;
        let config = fitted(config, &headers.iter().collect_vec(), args)?;
        (0..headers.len()).map(|page| config.features_of(&imaging::decode(&bytes, page)?)).collect()
    };
    pages().with_context(|| input.path.display().to_string())
}

/// With the channels of a file's pages, and with their intensity ranges unless one was given.
fn fitted(config: &FeatureConfig, headers: &[&Header], args: &FeaturesArgs) -> textonic::Result<FeatureConfig> {
    let channels =
        if args.channels.is_empty() { Channels::proposed(headers) } else { Channels::chosen(headers, &args.channels)? };
    let mut config = FeatureConfig { channels, ..config.clone() }.with_ranges_of(headers);
    if args.range.is_some() {
        config.range = args.range;
        config.channels.used.iter_mut().for_each(|channel| channel.range = args.range);
    }
    config.check()?;
    Ok(config)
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
