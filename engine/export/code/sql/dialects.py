"""What differs between databases: how a value is cast and written, and how large a query may be."""

import math
from dataclasses import dataclass

from engine.errors import InputError


@dataclass(frozen=True)
class DateParts:
    """Of the moment {0}. None of them depends on the session's language or its first day of the week."""

    # Since 1970.
    seconds: str
    # Monday is 0.
    weekday: str
    year: str = "EXTRACT(YEAR FROM {0})"
    month: str = "EXTRACT(MONTH FROM {0})"
    hour: str = "EXTRACT(HOUR FROM {0})"


@dataclass(frozen=True)
class Dialect:
    """In the patterns, {0} is a column, a literal or an expression."""

    title: str
    # sqlglot's name, which it uses to quote names and text.
    sqlglot: str
    # As text that is compared character for character.
    text: str
    # A test of whether a value is stored as text.
    holds_text: str
    double_type: str
    # A moment, from ISO text.
    from_iso: str
    date_parts: DateParts
    # As text in which a stored date is ISO 8601, where `text` does not promise that.
    iso_text: str = ""
    # As text in which a stored time keeps its fractions of a second, likewise.
    time_text: str = ""
    # Whether a number's text is its shortest decimal. If not, the next tells a 32-bit number.
    has_exact_text: bool = False
    holds_float32: str = ""
    # A test of whether a 32-bit number's text has lost digits, where it is otherwise its shortest decimal.
    loses_digits: str = ""
    # A test of whether a value is stored as a number, where its text may have the session's decimal comma.
    holds_number: str = ""
    # A test of a text against the regular expression {1}.
    regex: str = ""
    # What starts a regular expression in which a point matches a line break too.
    any_character: str = "(?s)"
    # A test of whether a text is a number, where there is no `regex`.
    is_number: str = ""
    # It has REGEXP_REPLACE with \1 for a group.
    replaces_patterns: bool = False
    # A cast of text that is no date gives NULL, and not an error.
    casts_quietly: bool = False
    # An error that quotes a message: for each message, then for a CASE that gives one of them or NULL.
    fail_one: str = "{0}"
    fail_any: str = "CAST({0} AS INTEGER)"
    lower: str = "LOWER({0})"
    # Where `lower` knows only A to Z: the text {0} with each of the letters {1} replaced by its like in {2}.
    translate: str = ""
    substring: str = "SUBSTR"
    # A text for comparing, where = would ignore its letter case or the spaces at its end.
    exact: str = "{0}"
    ln: str = "LN({0})"
    # What arithmetic gives when it overflows, unless that is an error.
    infinity: str = ""
    # It joins texts with ||.
    has_pipes: bool = True
    # A literal that is read as a double, not as a decimal.
    double: str = "{}e0"
    # What a literal needs where it is too large or small for the database's decimals.
    wide_suffix: str = ""
    # Oracle takes the empty text for NULL, so a space, which no trimmed cell is, stands in for it.
    empty: str = ""
    text_prefix: str = ""
    # Unquoted names are stored in capitals.
    capitalises: bool = False
    most_listed: int = 10_000
    most_bytes: float = math.inf
    # Names and constants in one expression.
    most_terms: float = math.inf
    most_whens: float = math.inf
    # Inside one another.
    most_cases: float = math.inf


# DUMP names a value's type by its code: 1 and 96 are text, 2 is NUMBER, 100 and 101 are binary floats.
_ORACLE_TEXT = "(DUMP({0}) LIKE 'Typ=1 %' OR DUMP({0}) LIKE 'Typ=96 %')"
_ORACLE_ISO = "'YYYY-MM-DD HH24:MI:SS.FF'"
_SQL_SERVER_EXACT = " COLLATE Latin1_General_100_BIN2"

DIALECTS = {
    "sqlite": Dialect(
        "SQLite",
        "sqlite",
        text="CAST({0} AS TEXT)",
        holds_text="typeof({0}) = 'text'",
        double_type="REAL",
        from_iso="julianday({0})",
        date_parts=DateParts(
            seconds="CAST(strftime('%s', {0}) AS REAL)",
            weekday="((strftime('%w', {0}) + 6) % 7)",
            year="(strftime('%Y', {0}) + 0)",
            month="(strftime('%m', {0}) + 0)",
            hour="(strftime('%H', {0}) + 0)",
        ),
        translate="(WITH RECURSIVE lowered(so_far, place) AS (SELECT {0}, 1 UNION ALL "
        "SELECT REPLACE(so_far, SUBSTR({1}, place, 1), SUBSTR({2}, place, 1)), place + 1 FROM lowered "
        "WHERE so_far GLOB '*[' || {1} || ']*') SELECT so_far FROM lowered ORDER BY place DESC LIMIT 1)",
        infinity="9e999",
        is_number="{0} = CAST({0} AS NUMERIC)",
        casts_quietly=True,
        fail_any="json_extract('0', {0})",
        double="{}",
        most_bytes=10**9,
    ),
    "postgres": Dialect(
        "PostgreSQL",
        "postgres",
        text="CAST({0} AS TEXT)",
        holds_text="CAST(pg_typeof({0}) AS TEXT) IN ('text', 'character varying', 'character', 'citext')",
        double_type="DOUBLE PRECISION",
        from_iso="CAST({0} AS TIMESTAMP)",
        date_parts=DateParts("EXTRACT(EPOCH FROM {0})", "(EXTRACT(ISODOW FROM {0}) - 1)"),
        # JSON has ISO dates whatever the session's DateStyle.
        iso_text="to_jsonb({0}) #>> '{{}}'",
        has_exact_text=True,
        regex="{0} ~ {1}",
        replaces_patterns=True,
        # A Turkish database would lower I to a dotless i.
        lower='LOWER({0} COLLATE "C")',
        translate="TRANSLATE({0}, {1}, {2})",
        double="{}",
    ),
    "duckdb": Dialect(
        "DuckDB",
        "duckdb",
        text="CAST({0} AS TEXT)",
        holds_text="LEFT(typeof({0}), 4) IN ('VARC', 'ENUM')",
        double_type="DOUBLE",
        from_iso="CAST({0} AS TIMESTAMP)",
        date_parts=DateParts("epoch_us({0}) / 1e6", "(EXTRACT(ISODOW FROM {0}) - 1)"),
        infinity="CAST('inf' AS DOUBLE)",
        has_exact_text=True,
        regex="regexp_matches({0}, {1})",
        replaces_patterns=True,
    ),
    "mysql": Dialect(
        "MySQL",
        "mysql",
        text="CAST({0} AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin",
        holds_text="CHARSET({0}) <> 'binary'",
        double_type="DOUBLE",
        from_iso="CAST({0} AS DATETIME(6))",
        date_parts=DateParts("TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0}) / 1e6", "WEEKDAY({0})"),
        exact="CAST({0} AS BINARY)",
        holds_float32="CHARSET({0}) = 'binary' AND CAST(CAST({0} AS CHAR) AS DOUBLE) <> CAST({0} AS DOUBLE)",
        loses_digits="CAST(CAST({0} AS CHAR) AS FLOAT) <> {0}",
        regex="{0} REGEXP {1}",
        casts_quietly=True,
        # A failed cast is only a warning. An overflow is an error, which quotes its expression.
        fail_one="~0 + LENGTH({0})",
        fail_any="{0}",
        has_pipes=False,
        text_prefix="_utf8mb4",
        most_bytes=64 * 2**20,
    ),
    "sqlserver": Dialect(
        "SQL Server",
        "tsql",
        text="CAST({0} AS NVARCHAR(4000))" + _SQL_SERVER_EXACT,
        # ISNULL gives its second argument the type of its first.
        holds_text="CAST(ISNULL(NULLIF({0}, {0}), '00') AS NVARCHAR(50)) = '00'",
        double_type="FLOAT",
        from_iso="CAST({0} AS DATETIME2)",
        date_parts=DateParts(
            seconds="DATEDIFF_BIG(microsecond, '19700101', {0}) / 1e6",
            weekday="((DATEPART(weekday, {0}) + @@DATEFIRST + 5) % 7)",
            year="YEAR({0})",
            month="MONTH({0})",
            hour="DATEPART(hour, {0})",
        ),
        exact="({0} + N'|')" + _SQL_SERVER_EXACT,
        ln="LOG({0})",
        iso_text="CONVERT(NVARCHAR(4000), {0}, 121)" + _SQL_SERVER_EXACT,
        # REAL outranks INT, and is the only type that rounds this number.
        holds_float32="COALESCE(NULLIF({0}, {0}), 16777217) = 16777216",
        is_number="{0} LIKE '%[0-9]%' AND TRY_CAST({0} AS FLOAT) IS NOT NULL",
        substring="SUBSTRING",
        has_pipes=False,
        text_prefix="N",
        most_terms=65_535,
        most_cases=10,
    ),
    "oracle": Dialect(
        "Oracle",
        "oracle",
        text="TO_CHAR({0})",
        holds_text=_ORACLE_TEXT,
        double_type="BINARY_DOUBLE",
        from_iso=f"TO_TIMESTAMP(RTRIM(REPLACE({{0}}, 'T', ' '), 'Z'), {_ORACLE_ISO})",
        date_parts=DateParts(
            seconds="ROUND((TRUNC({0}, 'MI') - DATE '1970-01-01') * 86400) + EXTRACT(SECOND FROM {0})",
            weekday="(TRUNC({0}) - TRUNC({0}, 'IW'))",
        ),
        any_character="",
        infinity="BINARY_DOUBLE_INFINITY",
        iso_text=f"CASE WHEN {_ORACLE_TEXT} THEN TO_CHAR({{0}}) "
        f"ELSE TO_CHAR(CAST({{0}} AS TIMESTAMP), {_ORACLE_ISO}) END",
        holds_float32="DUMP({0}) LIKE 'Typ=100 %'",
        holds_number="REGEXP_LIKE(DUMP({0}), '^Typ=(2|100|101) ')",
        regex="REGEXP_LIKE({0}, {1})",
        double="{}",
        wide_suffix="d",
        empty=" ",
        capitalises=True,
        most_listed=1000,
        # Its strictest versions take 255 arguments in a CASE: two for each WHEN, and one for ELSE.
        most_whens=127,
    ),
    "bigquery": Dialect(
        "BigQuery",
        "bigquery",
        text="CAST({0} AS STRING)",
        holds_text="LEFT(FORMAT('%T', {0}), 1) IN ('\"', \"'\")",
        double_type="FLOAT64",
        from_iso="DATETIME(CAST({0} AS TIMESTAMP))",
        date_parts=DateParts(
            "DATETIME_DIFF({0}, DATETIME '1970-01-01', MICROSECOND) / 1e6",
            "MOD(EXTRACT(DAYOFWEEK FROM {0}) + 5, 7)",
        ),
        regex="REGEXP_CONTAINS({0}, {1})",
        double="{}",
        most_bytes=10**6,
    ),
    "snowflake": Dialect(
        "Snowflake",
        "snowflake",
        text="CAST({0} AS VARCHAR)",
        holds_text="IS_VARCHAR(TO_VARIANT({0}))",
        double_type="DOUBLE",
        from_iso="CAST({0} AS TIMESTAMP_NTZ)",
        date_parts=DateParts("DATE_PART(epoch_microsecond, {0}) / 1e6", "(DAYOFWEEKISO({0}) - 1)"),
        any_character="",
        infinity="CAST('inf' AS DOUBLE)",
        iso_text="IFF(IS_VARCHAR(TO_VARIANT({0})), CAST({0} AS VARCHAR), "
        "TO_VARCHAR(CAST({0} AS TIMESTAMP_NTZ), 'YYYY-MM-DD HH24:MI:SS.FF6'))",
        time_text="COALESCE(TO_VARCHAR(AS_TIME(TO_VARIANT({0})), 'HH24:MI:SS.FF6'), CAST({0} AS VARCHAR))",
        regex="REGEXP_INSTR({0}, {1}) > 0",
        double="CAST('{}' AS DOUBLE)",
        capitalises=True,
    ),
}
SQLITE = DIALECTS["sqlite"]
DEFAULT_DIALECT, DEFAULT_TABLE = "sqlite", "data"
_OTHER_NAMES = {
    "postgresql": "postgres",
    "tsql": "sqlserver",
    "mssql": "sqlserver",
    "sqlite3": "sqlite",
    "mariadb": "mysql",
}


def dialect_named(name: str) -> Dialect:
    key = "".join(filter(str.isalnum, name)).lower()
    key = _OTHER_NAMES.get(key, key)
    if key not in DIALECTS:
        raise InputError(f"There is no SQL dialect {name!r}. Choose from {', '.join(DIALECTS)}.")
    return DIALECTS[key]
