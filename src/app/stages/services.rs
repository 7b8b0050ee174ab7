//! What a stage works with.

use crate::platform::notices::Notices;
use crate::platform::pool::Pool;
use crate::platform::tasks::Tasks;
use crate::store::cache::Cache;

/// The pool is the page's, and the rest belong to one project.
#[derive(Clone, Copy)]
pub struct Services {
    pub pool: Pool,
    pub tasks: Tasks,
    pub notices: Notices,
    pub cache: Cache,
}
