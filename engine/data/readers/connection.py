"""A read-only connection to a database, through SQLAlchemy and the user's driver."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, TypeVar

import sqlalchemy
import sqlglot
from sqlalchemy.exc import ArgumentError, DBAPIError, NoSuchModuleError, SQLAlchemyError
from sqlglot import TokenType
from sqlglot.errors import TokenError

from engine.data.location import Database, file_of, without_passwords
from engine.data.names import meant, table_parts
from engine.data.readers.database import open_sqlite
from engine.data.text import some_quoted
from engine.errors import Cancelled, InputError
from engine.notes import Wording
from engine.progress import Progress

Result = TypeVar("Result")
_POLL_SECONDS, _POLLS_TO_STOP = 0.05, 40
_MOST_QUOTED = 300
_WHICH_TABLE = Wording(
    "which-table",
    "The database has {tables}.",
    "Choose with --table NAME or --query SQL.",
    "Choose a table, or write a query.",
)
# What to install for a URL's scheme or a driver's module, where that is not the module's own name.
_PACKAGES = {
    "psycopg": '"psycopg[binary]"',
    "psycopg2": "psycopg2-binary",
    "MySQLdb": "mysqlclient",
    "mysql": "mysql-connector-python",
    "duckdb": "duckdb-engine",
    "snowflake": "snowflake-sqlalchemy",
    "bigquery": "sqlalchemy-bigquery",
    "redshift": "sqlalchemy-redshift",
    "databricks": "databricks-sqlalchemy",
    "trino": '"trino[sqlalchemy]"',
}
_SQLGLOT_NAMES = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "tsql"}
# By sqlglot's name. Times with a zone are read in UTC, as in files.
_FIRST_STATEMENTS = {
    # A scan that joined another midway would number the rows differently, and so draw another sample.
    "postgres": ("SET TRANSACTION READ ONLY", "SET TIME ZONE 'UTC'", "SET synchronize_seqscans = off"),
    "mysql": ("SET SESSION TRANSACTION READ ONLY", "SET time_zone = '+00:00'"),
    "oracle": ("SET TRANSACTION READ ONLY",),
    "duckdb": ("SET TimeZone = 'UTC'", "SET enable_progress_bar = false"),
}


@dataclass(frozen=True)
class Session:
    """One transaction, which is never committed."""

    connection: sqlalchemy.Connection
    database: Database
    progress: Progress

    @property
    def dialect(self) -> str:
        """sqlglot's name for it."""
        name = self.connection.dialect.name
        return _SQLGLOT_NAMES.get(name, name)

    @property
    def driver(self) -> Any:
        """The driver's own connection."""
        return self.connection.connection.dbapi_connection

    def run(self, statement: str, streams: bool = False) -> sqlalchemy.CursorResult[Any]:
        """Unless it `streams`, a driver may hold all the rows at once."""
        self.progress.check()
        options = {"no_parameters": True, "stream_results": streams}
        return self.connection.exec_driver_sql(statement, execution_options=options)

    def quoted(self, name: str) -> str:
        return sqlglot.exp.to_identifier(name, quoted=True).sql(self._grammar)

    def translated(self, expression: str) -> str:
        return sqlglot.parse_one(expression).sql(self._grammar)

    @property
    def _grammar(self) -> str | None:
        return self.dialect if sqlglot.Dialect.get(self.dialect) else None

    def tables(self) -> list[str]:
        """Those of the default schema, and then its views."""
        inspector = sqlalchemy.inspect(self.connection)
        return [*sorted(inspector.get_table_names()), *sorted(inspector.get_view_names())]

    def source(self) -> str:
        """The table or the query, to follow FROM. Only a query can stand there, so nothing else is run."""
        table, query = self.database.table, self.database.query
        if query:
            return f"(\n{self._one_statement(query)}\n)"
        tables = self.tables()
        if not table:
            raise InputError(_WHICH_TABLE(tables=some_quoted(tables, 20) or "no table in its default schema"))
        listed = meant(table, tables)
        parts: Sequence[str] = table_parts(table) if listed is None else [listed]
        if self.connection.dialect.requires_name_normalize:
            parts = [str(self.connection.dialect.denormalize_name(part)) for part in parts]
        return ".".join(map(self.quoted, parts))

    def _one_statement(self, query: str) -> str:
        tokens = sqlglot.tokenize(query, self._grammar)
        while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
            query = query[: tokens.pop().start]
        starts = (TokenType.SELECT, TokenType.WITH, TokenType.FROM, TokenType.VALUES, TokenType.L_PAREN)
        kinds = [token.token_type for token in tokens]
        # SQL Server needs no semicolon between statements, so the query must not close its own brackets.
        depths = accumulate((kind is TokenType.L_PAREN) - (kind is TokenType.R_PAREN) for kind in kinds)
        if not kinds or kinds[0] not in starts or TokenType.SEMICOLON in kinds or min(depths) < 0:
            raise InputError("The query must be one SELECT. Treewright only reads from a database.")
        return query

    def interrupt(self) -> None:
        """From another thread. A driver that cannot do it finishes its statement unheard."""
        if self.dialect == "mysql":
            with self.connection.engine.connect() as other:
                other.exec_driver_sql(f"KILL QUERY {int(self.driver.thread_id())}")
        elif self.dialect in ("sqlite", "duckdb"):
            self.driver.interrupt()
        else:
            self.driver.cancel()


def in_session(database: Database, work: Callable[[Session], Result], progress: Progress) -> Result:
    """Drivers block, so the work has a thread of its own while this one listens for Cancel and Ctrl+C."""
    outcome: Future[Result] = Future()
    sessions: list[Session] = []

    def run() -> None:
        try:
            with _connected(database) as connection:
                sessions.append(session := Session(connection, database, progress))
                for statement in _FIRST_STATEMENTS.get(session.dialect, ()):
                    session.run(statement)
                result = work(session)
            outcome.set_result(result)
        except BaseException as error:
            outcome.set_exception(error)

    progress.report(0, "Connecting")
    threading.Thread(target=run, name="database", daemon=True).start()
    try:
        while not wait([outcome], _POLL_SECONDS).done:
            progress.check()
    except BaseException:
        # Again and again, since the next statement may be about to start.
        for _ in range(_POLLS_TO_STOP if sessions else 0):
            with suppress(Exception):
                sessions[0].interrupt()
            if wait([outcome], _POLL_SECONDS).done:
                break
        raise
    progress.check()
    return outcome.result()


def list_tables(database: Database, progress: Progress) -> list[str]:
    return in_session(database, Session.tables, progress)


@contextmanager
def _in_plain_words(database: Database, *kinds: type[Exception]) -> Iterator[None]:
    """Each driver has errors of its own. They may quote the password, so none is kept as a cause."""
    try:
        yield
    except (InputError, Cancelled, MemoryError):
        raise
    except kinds as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        said = without_passwords(str(cause), database.url, database.password).partition("LINE ")[0]
        said = " ".join(said.split())[:_MOST_QUOTED].rstrip(".")
        raise InputError(f"Cannot read {database.name}: {said}.") from None


def _url_of(database: Database) -> sqlalchemy.URL:
    try:
        url = sqlalchemy.make_url(database.url.strip())
    except (ArgumentError, ValueError):
        raise InputError("A database URL is written like postgresql://user@host:5432/name.") from None
    if url.password is not None and "@" in database.url.split(":", 2)[2].partition("@")[2]:
        # The rest of the password would be looked up as a host.
        raise InputError("In a database URL, write an @ in the password or a parameter as %40.")
    if url.drivername == "postgres":
        url = url.set(drivername="postgresql")
    return url.set(password=database.password) if database.password and url.username else url


def _engine(database: Database) -> sqlalchemy.Engine:
    url, path = _url_of(database), file_of(database)
    backend = url.get_backend_name()
    options: dict[str, Any] = {}
    if path is not None and not path.is_file():
        raise InputError(f"There is no database file {path}.")
    if backend == "sqlite":
        options["creator"] = partial(open_sqlite, path) if path else partial(sqlite3.connect, ":memory:")
    elif backend == "duckdb":
        # Left to itself, it would download the extensions that a query names.
        options["connect_args"] = {"read_only": bool(path), "config": {"autoinstall_known_extensions": False}}
    try:
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, **options)
    except ImportError as error:
        module = (error.name or url.get_driver_name()).partition(".")[0]
        package = _PACKAGES.get(module, module)
    except NoSuchModuleError:
        if "+" in url.drivername or backend not in _PACKAGES:
            raise InputError(
                f"No driver is installed for {url.drivername}://. "
                "Check its spelling, or install its SQLAlchemy dialect."
            ) from None
        package = _PACKAGES[backend]
    raise InputError(f"The driver for {url.drivername}:// is not installed. Run: pip install {package}")


@contextmanager
def _connected(database: Database) -> Iterator[sqlalchemy.Connection]:
    with _in_plain_words(database, Exception):
        connection = _engine(database).connect()
    # DuckDB's errors come as OSError while Arrow reads its rows.
    kinds = SQLAlchemyError, connection.dialect.loaded_dbapi.Error, TokenError, OSError
    with _in_plain_words(database, *kinds), closing(connection):
        yield connection
