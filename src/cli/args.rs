//! The command's options.

use clap::{ArgGroup, Args, Parser, Subcommand};
use std::path::PathBuf;
use strum::VariantArray;
use textonic::classify::{Balance, Coding, Decoding, Method};
use textonic::features::FeatureSpec;
use textonic::features::{Crop, Scale};
use textonic::labels::Class;
use textonic::math::Distance;
use textonic::measure::{LengthUnit, parse_length};
use textonic::model::Detail;
use textonic::train::TrainingOptions;
use textonic::train::keyframes::Selection;

/// Texture features, classifiers and masks from local binary patterns.
#[derive(Parser)]
#[command(name = "textonic", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The pretrained network's weights, for features that need it [default: fetched once from the model hub]
    #[arg(long, value_name = "FILE", global = true, display_order = 100)]
    pub weights: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Writes the features of images, one row for each image or patch
    Features(FeaturesArgs),
    /// Trains a model on labelled images
    Train(TrainArgs),
    /// Applies a model: a class for each image, or a mask
    Predict(PredictArgs),
    /// Measures how good a model would be, on images that it was not trained on
    Evaluate(EvaluateArgs),
    /// Writes the pretrained network's weights, for a machine or a site without the model hub
    Weights(WeightsArgs),
}

#[derive(Args)]
pub struct WeightsArgs {
    /// The folder for dinov2-small.safetensors
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct FeaturesArgs {
    /// Images, folders, or - for a list of paths on standard input
    #[arg(required = true)]
    pub inputs: Vec<PathBuf>,
    #[arg(long, value_name = "SPEC", default_value = "auto", help = features_help())]
    pub features: FeatureSpec,
    /// The side of a patch in pixels [default: whole images]
    #[arg(long, value_name = "N")]
    pub patch: Option<usize>,
    /// The channels to describe, by number or name [default: all]
    #[arg(long, value_name = "1,2,…", value_delimiter = ',')]
    pub channels: Vec<String>,
    /// The values of black and white in 16-bit and float images [default: each file's own]
    #[arg(long, value_name = "BLACK,WHITE", allow_hyphen_values = true)]
    pub range: Option<textonic::imaging::IntensityRange>,
    /// A .npy or .csv file
    #[arg(short, long)]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct TrainArgs {
    #[command(flatten)]
    pub training: TrainingArgs,
    /// Learn what is good, to find defects. It uses the network unless --features says otherwise
    #[arg(long)]
    pub defects: bool,
    /// With --defects: the share of good parts that may fail [default: 5]
    #[arg(long, value_name = "PERCENT")]
    pub false_alarms: Option<textonic::train::defects::FalseAlarms>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct EvaluateArgs {
    #[command(flatten)]
    pub training: TrainingArgs,
    /// Labelled images to test on [default: cross-validation by group]
    #[arg(long, value_name = "DATA")]
    pub test: Option<PathBuf>,
    /// Prints the figures as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(group = ArgGroup::new("measuring").multiple(true))]
pub struct PredictArgs {
    pub model: PathBuf,
    /// Images, folders, or - for a list of paths on standard input
    #[arg(required = true)]
    pub inputs: Vec<PathBuf>,
    /// Masks keep the subfolders that their images have below this folder
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// The folder for predictions.csv and masks/
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Also writes objects.csv, with the size and shape of each object, and areas.csv, which sums up each image
    #[arg(long, group = "measuring")]
    pub objects: bool,
    /// Also writes outlines/, with the objects as GeoJSON
    #[arg(long, group = "measuring")]
    pub outlines: bool,
    /// Also writes probabilities/, with a TIFF channel for each class
    #[arg(long)]
    pub probabilities: bool,
    /// For files that state none, such as 0.5um or 30cm [default: measure in pixels]
    #[arg(long, value_name = "LENGTH", value_parser = |text: &str| parse_length(text, LengthUnit::Micrometre))]
    pub pixel_size: Option<f64>,
    #[command(flatten)]
    pub finding: ObjectArgs,
}

#[derive(Args)]
#[command(next_help_heading = "What an object is")]
#[group(requires = "measuring")]
pub struct ObjectArgs {
    /// A class to measure, by its name or id. It may be given for several [default: all]
    #[arg(long, value_name = "CLASS")]
    pub class: Vec<String>,
    /// Leaves out objects of fewer pixels
    #[arg(long, value_name = "PIXELS")]
    pub min_size: Option<u32>,
    /// Counts what an object encloses as part of it
    #[arg(long)]
    pub fill_holes: bool,
    /// Splits objects that touch, by a watershed
    #[arg(long)]
    pub split: bool,
    /// Leaves out objects that the image's edge cuts
    #[arg(long)]
    pub skip_edge: bool,
    /// A class of cracks or fibres, whose length and width are along the skeleton. It may be given for several
    #[arg(long, value_name = "CLASS")]
    pub thin: Vec<String>,
}

/// The mask value that is no class, or `None` if every value is one.
#[derive(Clone, Copy)]
pub struct Unlabelled(pub Option<u16>);

fn unlabelled(text: &str) -> Result<Unlabelled, String> {
    if text.eq_ignore_ascii_case("none") {
        return Ok(Unlabelled(None));
    }
    text.parse().map(|value| Unlabelled(Some(value))).map_err(|_| "give a mask value, or none".into())
}

#[derive(Clone)]
pub struct Sensitivity {
    pub class: String,
    pub value: i8,
}

fn sensitivity(text: &str) -> Result<Sensitivity, &'static str> {
    let parse =
        |(class, value): (&str, &str)| Some(Sensitivity { class: class.into(), value: value.trim().parse().ok()? });
    let given = text.rsplit_once('=').and_then(parse).filter(|given| Class::SENSITIVITIES.contains(&given.value));
    given.ok_or("give a class and a whole number from -10 to 10, such as crack=3")
}

fn distance_help() -> String {
    let methods = Method::VARIANTS.iter().filter(|method| method.info().takes_a_distance);
    format!("For {}: loglik, chi2, euclidean (the RBF kernel) or hellinger", itertools::join(methods, ", "))
}

fn features_help() -> String {
    format!(
        "auto (fast), pretrained (accurate), or a spec such as riu2:8,1+16,2+24,3. Its families: {}",
        textonic::features::family_names().join(" ")
    )
}

fn map_size(text: &str) -> Result<(usize, usize), &'static str> {
    let sides = text.split_once(['x', 'X']).and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
    sides.ok_or("give a width and a height, such as 10x8")
}

/// Corrections to the plan of an import. A pattern is a path below DATA, in which * stands for anything.
#[derive(Args, Clone)]
pub struct ImportArgs {
    /// Images without a label count too, as good parts.
    #[arg(skip)]
    pub finds_defects: bool,
    /// Takes the files for images, whatever they look like
    #[arg(long, value_name = "PATTERN")]
    pub images: Vec<String>,
    /// Takes the files for masks, and prefers them to any other form of the labels
    #[arg(long, value_name = "PATTERN")]
    pub masks: Vec<String>,
    /// Leaves the files out
    #[arg(long, value_name = "PATTERN")]
    pub skip: Vec<String>,
    /// Which folder below DATA is an image's class, from 1, without those of splits [default: the first that differs]
    #[arg(long, value_name = "N")]
    pub class_folder: Option<std::num::NonZeroUsize>,
    /// Learns from a test or validation split too
    #[arg(long)]
    pub merge_splits: bool,
    /// The mask value that is no class [default: as the masks and their list of classes suggest, usually 255]
    #[arg(long, value_name = "N|none", value_parser = unlabelled)]
    pub unlabelled: Option<Unlabelled>,
}

#[derive(Args)]
pub struct TrainingArgs {
    /// A folder or zip of labelled images, a table, or a project file
    pub data: PathBuf,
    #[command(flatten)]
    pub import: ImportArgs,
    #[arg(long, value_name = "SPEC", help = features_help() + " [default: auto]")]
    pub features: Option<FeatureSpec>,
    /// The side of a patch in pixels, after scaling [default: proposed for masks, whole images for labels]
    #[arg(long, value_name = "N")]
    pub patch: Option<usize>,
    /// native, or the pixels that the long side is brought to [default: proposed from the images]
    #[arg(long, value_name = "native|N")]
    pub scale: Option<Scale>,
    /// Pixels to leave out at each side
    #[arg(long, value_name = "LEFT,TOP,RIGHT,BOTTOM")]
    pub crop: Option<Crop>,
    /// The channels to use, by number or name [default: all]
    #[arg(long, value_name = "1,2,…", value_delimiter = ',')]
    pub channels: Vec<String>,
    #[arg(long, value_name = "NAME", help = itertools::join(Method::VARIANTS, ", "))]
    pub classifier: Option<Method>,
    /// How much rare classes count: auto, equal (all classes alike) or frequency (all samples alike)
    #[arg(long, value_name = "NAME")]
    pub balance: Option<Balance>,
    #[arg(long, value_name = "NAME", help = distance_help())]
    pub distance: Option<Distance>,
    /// The neighbours that vote in knn [default: 3]
    #[arg(long, value_name = "N")]
    pub k: Option<usize>,
    /// The penalty for errors in svm and logistic [default for svm: grid search]
    #[arg(long, value_name = "X")]
    pub c: Option<f32>,
    /// The SVM's kernel is exp(-gamma * distance / mean distance)
    #[arg(long, value_name = "X")]
    pub gamma: Option<f32>,
    /// one-against-one or one-against-all
    #[arg(long, value_name = "NAME")]
    pub coding: Option<Coding>,
    /// probability, hamming or loss
    #[arg(long, value_name = "NAME")]
    pub decoding: Option<Decoding>,
    /// The size of the SOM in nodes, such as 10x8 [default: from the number of samples]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = map_size)]
    pub map: Option<(usize, usize)>,
    /// How fine masks are: patches, context, pixels or discs [default: pixels]
    #[arg(long, value_name = "NAME")]
    pub detail: Option<Detail>,
    /// How readily masks give pixels to a class, from -10 to 10. It may be given for several [default: 0]
    #[arg(long, value_name = "CLASS=N", value_parser = sensitivity)]
    pub sensitivity: Vec<Sensitivity>,
    /// Keeps only this many samples of each class
    #[arg(long, value_name = "N")]
    pub keyframes: Option<usize>,
    /// How keyframes are chosen: class-som, common-som or greedy
    #[arg(long, value_name = "NAME", requires = "keyframes")]
    pub selection: Option<Selection>,
    /// Keeps only this many histogram bins, chosen by SFFS, and one for the rest
    #[arg(long, value_name = "N")]
    pub bins: Option<usize>,
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl TrainingArgs {
    /// The options of a project, or the defaults, with whatever was given on the command line over them.
    pub fn over(&self, base: TrainingOptions) -> TrainingOptions {
        let own = base.classifier;
        let classifier = textonic::classify::Options {
            classifier: self.classifier.unwrap_or(own.classifier),
            balance: self.balance.unwrap_or(own.balance),
            distance: self.distance.or(own.distance),
            k: self.k.unwrap_or(own.k),
            c: self.c.or(own.c),
            gamma: self.gamma.or(own.gamma),
            coding: self.coding.unwrap_or(own.coding),
            decoding: self.decoding.unwrap_or(own.decoding),
            map: self.map.or(own.map),
            seed: self.seed.unwrap_or(own.seed),
        };
        TrainingOptions {
            classifier,
            detail: self.detail.unwrap_or(base.detail),
            keyframes: self.keyframes.or(base.keyframes),
            selection: self.selection.unwrap_or(base.selection),
            bins: self.bins.or(base.bins),
            ..base
        }
    }
}
