//! The default for bare rows, as the module has them: discriminant analysis for as many examples as it takes, and
//! beyond that the network. Training a model knows what its samples are, and chooses by that instead.

use super::discriminant::Discriminant;
use super::learner::{FitParams, Fitted, Learner, MethodInfo};
use super::mlp::Mlp;
use super::{Examples, Parameters};
use crate::{Result, error};

pub struct Auto;

impl Learner for Auto {
    const INFO: MethodInfo = MethodInfo { balances: true, ..MethodInfo::titled("Best overall") };

    fn learn(examples: &Examples, params: &FitParams) -> Result<Fitted> {
        if examples.len() > Discriminant::MAX_EXAMPLES {
            Mlp::learn(examples, params)
        } else {
            Discriminant::learn(examples, params)
        }
    }

    fn load(_: Parameters) -> Result<Fitted> {
        Err(error!("a fitted classifier is saved under its own method, never as auto"))
    }
}
