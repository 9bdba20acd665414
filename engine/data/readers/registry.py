"""The formats that are read. A reader's module is imported only when a file needs it."""

import pkgutil
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from engine.data.readers.content import Content


@dataclass(frozen=True)
class Reader:
    """One format, which is told by a file's content and never by its extension."""

    # As in "It is not SPSS data that can be read".
    what: str
    # "module:function" in this package. The function takes the source and a ReadRequest, and returns cells.
    function: str
    # A pattern for the first bytes.
    signature: bytes
    # For the file dialog.
    suffixes: str = ""
    # Whether the format gives a consistent view while another program writes to the file.
    is_transactional: bool = False

    def load(self) -> Any:
        return pkgutil.resolve_name(f"engine.data.readers.{self.function}")


_R = rb"RD[XAB][23]\r?\n|X\n\0\0\0[\x02\x03]|B\n[\x02\x03]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n"
_JSON = rb'(?:\s*+(?://|#|```)[^\r\n]*+)*+\s*(\[\s*)?\{\s*("(\\.|[^"\\])*"\s*:|\})'

# Newer workbooks are zip files, which are told from others by what they hold.
WORKBOOK = Reader("Excel data", "sheets:read_workbook", rb"\xd0\xcf\x11\xe0", "xlsx xls ods")
# Their source is the file's Path. The signature is sought in the first 512 bytes.
BINARY_READERS = (
    WORKBOOK,
    Reader("Parquet data", "columnar:read_parquet", rb"PAR1[\x00-\x1f]|PAR1$", "parquet"),
    Reader("Feather data", "columnar:read_feather", rb"ARROW1\0|FEA1\0", "feather"),
    Reader(
        "SQLite data", "database:read_database", rb"SQLite format 3\0", "db sqlite", is_transactional=True
    ),
    Reader("SPSS data", "labelled:read_sav", rb"\$FL[23]@", "sav"),
    Reader("SPSS data", "labelled:read_por", rb"(?s).{40}ASCII SPSS PORT FILE", "por"),
    Reader("Stata data", "labelled:read_dta", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0", "dta"),
    Reader("SAS data", "labelled:read_sas7bdat", rb"\0{12}\xc2\xea\x81\x60", "sas7bdat"),
    Reader("SAS data", "labelled:read_xport", rb"HEADER RECORD\*{7}LIB", "xpt"),
    Reader("R data", "rfiles:read_r", _R, "rds rda RData"),
)
# Their source is the whole text, as a memoryview of UTF-8.
TEXT_READERS = (
    Reader("ARFF", "weka:read_arff", rb"(?i)(?:\s*+%[^\r\n]*+)*+\s*@relation\s", "arff"),
    Reader("JSON", "records:read_records", _JSON, "jsonl json"),
)
# Any other text.
DELIMITED = Reader("delimited text", "delimited:read_delimited", b"", "csv tsv tab txt")
# Its source is a Database.
QUERIED = Reader("a database", "queried:read_queried", b"")

SUFFIXES = (
    *(suffix for each in (DELIMITED, *TEXT_READERS, *BINARY_READERS) for suffix in each.suffixes.split()),
    "gz",
    "zip",
)


def reader_for(start: Content, among: Sequence[Reader]) -> Reader | None:
    return next((reader for reader in among if re.match(reader.signature, start)), None)
