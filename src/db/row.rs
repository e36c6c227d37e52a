use sqlx::{ColumnIndex, Row as _, postgres::PgRow, sqlite::SqliteRow};

use super::{DbError, Result};
use crate::model::column::{Cell, Column, Kind};

pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

/// Reads through `Option`, since SQLite would otherwise pass a NULL off as 0 or "".
macro_rules! read_cell {
    ($row:ident.$get:ident($index:expr), $kind:expr) => {
        match $kind {
            Kind::Bool => $row.$get::<Option<_>, _>($index)?.map(Cell::Bool),
            Kind::Int => $row.$get::<Option<_>, _>($index)?.map(Cell::Int),
            Kind::Text => $row.$get::<Option<_>, _>($index)?.map(Cell::Text),
            Kind::Bytes => $row.$get::<Option<Vec<u8>>, _>($index)?.map(|bytes| Cell::Bytes(bytes.into())),
            Kind::Uuid => $row.$get::<Option<_>, _>($index)?.map(Cell::Uuid),
        }
    };
}

pub trait Index: ColumnIndex<SqliteRow> + ColumnIndex<PgRow> + Copy {}
impl Index for usize {}
impl Index for &str {}

impl Row {
    pub fn get<T: Column>(&self, index: impl Index) -> Result<T> {
        T::from_cell(self.cell(index, T::KIND)?)
            .ok_or_else(|| DbError::Refused(format!("column {index:?} holds no {}", std::any::type_name::<T>())))
    }

    fn cell(&self, index: impl Index, kind: Kind) -> Result<Cell> {
        let cell = match self {
            Self::Sqlite(row) => read_cell!(row.try_get_unchecked(index), kind),
            Self::Postgres(row) => read_cell!(row.try_get(index), kind),
        };
        Ok(cell.unwrap_or(Cell::Null(kind)))
    }
}

pub trait FromRow: Sized {
    fn from_row(row: &Row) -> Result<Self>;
}

impl<T: Column> FromRow for T {
    fn from_row(row: &Row) -> Result<Self> {
        row.get(0)
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:literal),*))*) => {$(
        impl<$($type: Column),*> FromRow for ($($type,)*) {
            fn from_row(row: &Row) -> Result<Self> {
                Ok(($(row.get::<$type>($index)?,)*))
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// A struct whose fields are read from the columns of the same names.
macro_rules! record {
    (
        $(#[$meta:meta])*
        $vis:vis struct $name:ident { $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $type:ty,)* }
    ) => {
        $(#[$meta])*
        $vis struct $name {
            $($(#[$field_meta])* $field_vis $field: $type,)*
        }

        impl $crate::db::FromRow for $name {
            fn from_row(row: &$crate::db::Row) -> $crate::db::Result<Self> {
                Ok(Self { $($field: row.get(stringify!($field))?,)* })
            }
        }
    };
}

/// The values of one row to insert.
macro_rules! cells {
    ($($value:expr),* $(,)?) => {{
        use $crate::model::column::ToCell as _;
        [$($value.cell()),*]
    }};
}
