"""The writers of the formats that score rows elsewhere. Each is checked against the tree first."""

from engine.analysis.leaf_columns import leaf_columns
from engine.export.code.cleaning import cleanings
from engine.export.code.pmml.model import pmml
from engine.export.code.python import python_module
from engine.export.code.self_check import check_pmml, check_python, check_sql
from engine.export.code.sql.dialects import dialect_named
from engine.export.code.sql.query import sql_query
from engine.export.writing import Export
from engine.notes import Note


def write_sql(export: Export) -> list[Note]:
    model, options, cleaning = export.model, export.options, cleanings(export.model)
    added = leaf_columns(model, options.with_segment)
    query = sql_query(model, cleaning, dialect_named(options.dialect), options.table, added)
    return export.save_text(query.text, [*check_sql(model, cleaning, query, export.progress), *query.notes])


def write_python(export: Export) -> list[Note]:
    model, cleaning = export.model, cleanings(export.model)
    added = leaf_columns(model, export.options.with_segment)
    source = python_module(model, cleaning, added)
    return export.save_text(source, check_python(model, cleaning, source, export.progress, added))


def write_pmml(export: Export) -> list[Note]:
    model, cleaning = export.model, cleanings(export.model)
    document = pmml(model, cleaning, leaf_columns(model, export.options.with_segment))
    notes = check_pmml(model, cleaning, document, export.progress)
    return export.save_text(document.text, [*notes, *document.notes])
