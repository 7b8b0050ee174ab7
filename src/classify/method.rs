//! The list of classifiers that the page, the command, the module and the model file all read.

use super::learner::{FitParams, Fitted, Learner, MethodInfo};
use super::{Examples, Parameters};
use crate::{Error, Result};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString, VariantArray};

/// A `match` and not a table of functions, so that the page can name the methods without linking their code.
macro_rules! methods {
    ($($variant:ident = $name:literal => $learner:ty,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
        #[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Error::unknown_name::<Self>)]
        pub enum Method {
            $(#[strum(serialize = $name)] $variant,)+
        }

        impl Method {
            pub fn info(self) -> MethodInfo {
                match self {
                    $(Self::$variant => <$learner>::INFO,)+
                }
            }

            pub(super) fn fit(self, examples: &Examples, params: &FitParams) -> Result<Fitted> {
                match self {
                    $(Self::$variant => <$learner as Learner>::learn(examples, params),)+
                }
            }

            pub(super) fn load(self, parameters: Parameters) -> Result<Fitted> {
                match self {
                    $(Self::$variant => <$learner as Learner>::load(parameters),)+
                }
            }
        }
    };
}

// In the order in which the page offers them.
methods! {
    Auto = "auto" => super::auto::Auto,
    Som = "som" => super::labelled_som::LabelledSom,
    Knn = "knn" => super::knn::Knn,
    Svm = "svm" => super::svm::Svm,
    Logistic = "logistic" => super::logistic::Logistic,
    Discriminant = "lda" => super::discriminant::Discriminant,
    Network = "network" => super::mlp::Mlp,
}
