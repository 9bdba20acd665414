"""A later file's identifiers are matched in Arrow, and mean what other values would."""

import pyarrow as pa
import pyarrow.csv

from engine.data.reading import read_table
from engine.data.schema import Schema, with_unseen_labels
from engine.data.values.labels import MOST_TIDIED
from engine.data.values.numbers import ALWAYS_BLANK


def test_known_new_and_blank_identifiers_keep_their_rows(tmp_path):
    old, new = ([f"{letter}é{number}" for number in range(2 * MOST_TIDIED)] for letter in "AB")
    later = [*new, f" {old[7]} ", None, ALWAYS_BLANK[-1], new[3], *old[:5]]
    for name, names in (("old", old), ("later", later)):
        pyarrow.csv.write_csv(pa.table({"id": names, "x": range(len(names))}), tmp_path / f"{name}.csv")
    specs = read_table(tmp_path / "old.csv").specs
    read = Schema(specs, ("x",)).read(tmp_path / "later.csv")
    assert (read["id"].values[: len(new)] == len(old)).all()

    column = with_unseen_labels(read)["id"]
    labels = column.spec.labels
    assert labels[: len(old)] == specs[0].labels and len(labels) == len(set(labels)) == len(old) + len(new)
    found = [labels[int(value)] if value == value else None for value in column.values]
    assert found == [*new, old[7], None, None, new[3], *old[:5]]


def test_only_the_marks_among_identifiers_are_said_to_be_blank():
    lines = "id,x\n" + "".join(f"L{number},1\n" for number in range(2 * MOST_TIDIED))
    assert not read_table(lines).notes
    assert [note.text for note in read_table(f"{lines}?,1\n").notes] == ["'?' was read as blank."]
