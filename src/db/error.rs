use sqlx::{postgres::PgDatabaseError, sqlite::SqliteError};

pub type Result<T, E = DbError> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum DbError {
    /// It is down, locked, full or too slow. The same call may work later.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// The statement or its data is at fault.
    #[error("the database refused a statement: {0}")]
    Refused(String),
}

impl DbError {
    pub fn is_unavailable(&self) -> bool {
        matches!(self, Self::Unavailable(_))
    }

    pub(super) fn timed_out() -> Self {
        Self::Unavailable("it did not answer in time".to_owned())
    }
}

impl From<sqlx::Error> for DbError {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{ColumnDecode, ColumnNotFound, Database, Decode, Encode, RowNotFound};
        let is_our_fault = match &error {
            Database(cause) => {
                let code = cause.code().unwrap_or_default();
                if cause.try_downcast_ref::<SqliteError>().is_some() {
                    // ERROR, TOOBIG, CONSTRAINT, MISMATCH and RANGE, in the low byte of the extended code.
                    code.parse().is_ok_and(|code: u32| matches!(code & 0xff, 1 | 18 | 19 | 20 | 25))
                } else {
                    // Bad data, a constraint, bad SQL and a limit of the program.
                    cause.try_downcast_ref::<PgDatabaseError>().is_some()
                        && ["22", "23", "42", "54"].iter().any(|class| code.starts_with(class))
                }
            }
            ColumnDecode { .. } | ColumnNotFound(_) | Decode(_) | Encode(_) | RowNotFound => true,
            _ => false,
        };
        if is_our_fault { Self::Refused(error.to_string()) } else { Self::Unavailable(error.to_string()) }
    }
}
