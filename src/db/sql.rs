use std::{fmt::Write, time::Duration};

use sqlx::{AssertSqlSafe, Database, Encode, Type, query::Query};
use uuid::Uuid;

use super::{Conn, DbError, FromRow, Result, Row, conn::Link};
use crate::model::column::{Cell, Column, Kind, ToCell};

/// Each count of rows is a statement of its own to prepare and cache.
pub const ROWS_PER_INSERT: usize = 32;
/// A PostgreSQL server that has frozen or dropped off the network never says so.
const POSTGRES_SILENCE: Duration = Duration::from_secs(5);

/// A statement and its values. Its text is only ever made of literals, so input cannot become SQL.
#[must_use]
pub struct Sql {
    text: String,
    cells: Vec<Cell>,
    row_lock: &'static str,
}

pub fn sql(text: &'static str) -> Sql {
    Sql { text: text.to_owned(), cells: Vec::new(), row_lock: "" }
}

impl Sql {
    pub fn bind(mut self, value: &(impl ToCell + ?Sized)) -> Self {
        self.cells.push(value.cell());
        self
    }

    /// Binds several values, made with `cells!`.
    pub fn with(mut self, cells: impl IntoIterator<Item = Cell>) -> Self {
        self.cells.extend(cells);
        self
    }

    pub fn push(mut self, text: &'static str) -> Self {
        self.text.push(' ');
        self.text.push_str(text);
        self
    }

    /// Adds a condition with one `?` when there is a value for it.
    pub fn filter(self, condition: &'static str, value: Option<impl ToCell>) -> Self {
        match value {
            Some(value) => self.push(condition).bind(&value),
            None => self,
        }
    }

    /// Adds `(?, ?, …)` for an `IN`. It pads to a power of two, so that few statements are ever prepared.
    pub fn list<'v, T: Column + 'v>(self, values: impl IntoIterator<Item = &'v T>) -> Self {
        let mut cells: Vec<_> = values.into_iter().map(T::to_cell).collect();
        let padding = cells.last().cloned().unwrap_or(Cell::Null(T::KIND));
        cells.resize(cells.len().next_power_of_two(), padding);
        self.tuple(cells)
    }

    /// Adds `VALUES (?, …), (?, …)`.
    pub fn values<const N: usize>(mut self, rows: impl IntoIterator<Item = [Cell; N]>) -> Self {
        for (index, row) in rows.into_iter().enumerate() {
            self = self.push(if index == 0 { "VALUES" } else { "," }).tuple(row.into());
        }
        self
    }

    fn tuple(mut self, cells: Vec<Cell>) -> Self {
        self.text.push_str(" (?");
        self.text.push_str(&",?".repeat(cells.len() - 1));
        self.text.push(')');
        self.with(cells)
    }

    /// Ends the statement with a `FOR UPDATE…` clause on PostgreSQL. SQLite's one writer needs none.
    pub fn locking(mut self, clause: &'static str) -> Self {
        self.row_lock = clause;
        self
    }

    /// Returns how many rows changed.
    pub async fn run(self, conn: &mut Conn) -> Result<u64> {
        Ok(self.execute(conn, false).await?.0)
    }

    pub async fn all<T: FromRow>(self, conn: &mut Conn) -> Result<Vec<T>> {
        self.execute(conn, true).await?.1.iter().map(T::from_row).collect()
    }

    pub async fn optional<T: FromRow>(self, conn: &mut Conn) -> Result<Option<T>> {
        Ok(self.all(conn).await?.into_iter().next())
    }

    pub async fn one<T: FromRow>(self, conn: &mut Conn) -> Result<T> {
        self.optional(conn).await?.ok_or_else(|| sqlx::Error::RowNotFound.into())
    }

    async fn execute(self, conn: &mut Conn, wants_rows: bool) -> Result<(u64, Vec<Row>)> {
        // SQLite would take a missing value as NULL.
        debug_assert_eq!(self.text.matches('?').count(), self.cells.len(), "{}", self.text);
        macro_rules! on {
            ($link:ident, $text:expr, $row:path) => {
                async {
                    let query = self.cells.iter().fold(sqlx::query(AssertSqlSafe($text)), bind);
                    Ok(if wants_rows {
                        (0, query.fetch_all(&mut **$link).await?.into_iter().map($row).collect())
                    } else {
                        (query.execute(&mut **$link).await?.rows_affected(), Vec::new())
                    })
                }
            };
        }
        let result: Result<_> = match conn.link() {
            Link::Sqlite(link) => Box::pin(on!(link, self.text.as_str(), Row::Sqlite)).await,
            Link::Postgres(link) => {
                let answer =
                    Box::pin(tokio::time::timeout(POSTGRES_SILENCE, on!(link, self.numbered(), Row::Postgres)));
                answer.await.unwrap_or_else(|_| Err(DbError::timed_out()))
            }
        };
        result.inspect_err(|error| conn.failure = Some(error.clone()))
    }

    fn numbered(&self) -> String {
        let mut text = String::new();
        for (index, piece) in self.text.split('?').enumerate() {
            let _ = if index == 0 { write!(text, "{piece}") } else { write!(text, "${index}{piece}") };
        }
        text + " " + self.row_lock
    }
}

fn bind<'q, DB: Database>(query: Query<'q, DB, DB::Arguments>, cell: &'q Cell) -> Query<'q, DB, DB::Arguments>
where
    Option<bool>: Encode<'q, DB> + Type<DB>,
    Option<i64>: Encode<'q, DB> + Type<DB>,
    Option<&'q str>: Encode<'q, DB> + Type<DB>,
    Option<&'q [u8]>: Encode<'q, DB> + Type<DB>,
    Option<Uuid>: Encode<'q, DB> + Type<DB>,
{
    match cell {
        Cell::Bool(value) => query.bind(Some(*value)),
        Cell::Int(value) => query.bind(Some(*value)),
        Cell::Text(value) => query.bind(Some(value.as_str())),
        Cell::Bytes(value) => query.bind(Some(&value[..])),
        Cell::Uuid(value) => query.bind(Some(*value)),
        Cell::Null(Kind::Bool) => query.bind(None::<bool>),
        Cell::Null(Kind::Int) => query.bind(None::<i64>),
        Cell::Null(Kind::Text) => query.bind(None::<&str>),
        Cell::Null(Kind::Bytes) => query.bind(None::<&[u8]>),
        Cell::Null(Kind::Uuid) => query.bind(None::<Uuid>),
    }
}
