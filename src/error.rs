//! The engine's one error: a sentence that names the cause, fit to show to a person.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[error("{0}")]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The error for a name that no variant of `T` has.
    pub fn unknown_name<T: strum::VariantArray + std::fmt::Display>(name: &str) -> Self {
        Self(format!("\"{name}\" is not one of {}", itertools::join(T::VARIANTS, ", ")))
    }
}

/// Builds an [`Error`] from a format string.
#[macro_export]
macro_rules! error {
    ($($words:tt)*) => { $crate::Error(format!($($words)*)) };
}

/// Returns an [`Error`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($holds:expr, $($words:tt)*) => {
        match $holds {
            true => {}
            false => return Err($crate::error!($($words)*).into()),
        }
    };
}

pub trait Context<T> {
    /// Puts `subject` before the cause, as in "photo.jpg: the file is empty".
    fn about(self, subject: impl std::fmt::Display) -> Result<T>;
}

impl<T, E: std::fmt::Display> Context<T> for std::result::Result<T, E> {
    fn about(self, subject: impl std::fmt::Display) -> Result<T> {
        self.map_err(|cause| error!("{subject}: {cause}"))
    }
}
