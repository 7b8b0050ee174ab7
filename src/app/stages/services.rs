//! What a stage works with.

use crate::platform::network::Network;
use crate::platform::notices::Notices;
use crate::platform::pool::Pool;
use crate::platform::tasks::Tasks;
use crate::store::cache::Cache;

/// The pool and the network are the page's, and the rest belong to one project.
#[derive(Clone, Copy)]
pub struct Services {
    pub pool: Pool,
    pub network: Network,
    pub tasks: Tasks,
    pub notices: Notices,
    pub cache: Cache,
}
