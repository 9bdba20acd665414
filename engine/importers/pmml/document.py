"""Parsing a PMML file without expanding entities, and finding its tree."""

from __future__ import annotations

from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from engine.data.text import quoted
from engine.errors import InputError
from engine.importers.foreign import EXPLAIN_INSTEAD, damaged, many_trees
from engine.progress import Progress

_CHUNK = 2**20
_NOT_MODELS = ("Header", "MiningBuildTask", "DataDictionary", "TransformationDictionary", "Extension")


def parsed(content: bytes, progress: Progress) -> Element:
    """Tags come without their namespace, which differs with PMML's version."""
    builder, parser = TreeBuilder(), expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    parser.StartElementHandler = lambda tag, attributes: builder.start(tag.rpartition(" ")[2], attributes)
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(" ")[2])
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = _refuse_doctype
    try:
        for start in range(0, len(content), _CHUNK):
            progress.report(start / len(content), "Reading the model")
            parser.Parse(content[start : start + _CHUNK])
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise damaged(f"its XML is not well formed ({error})") from error
    return builder.close()


def _refuse_doctype(*_: object) -> NoReturn:
    raise InputError("It has a DOCTYPE, which can declare XML entities. They are never expanded: remove it.")


def tree_model(document: Element) -> Element:
    if document.tag != "PMML":
        raise InputError(f"It is XML that begins with {quoted(document.tag)}, not PMML.")
    model = next((part for part in document if part.tag not in _NOT_MODELS), None)
    if model is None:
        raise InputError("It holds no model.")
    if model.tag == "MiningModel" and model.find(".//TreeModel") is not None:
        raise many_trees("MiningModel")
    if model.tag != "TreeModel":
        raise InputError(f"It holds a {quoted(model.tag)}, not a TreeModel. {EXPLAIN_INSTEAD}")
    return model


def needed(element: Element, attribute: str) -> str:
    if (text := element.get(attribute)) is None:
        raise damaged(f"a {element.tag} has no {attribute}")
    return text


def number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = float("nan")
    if value != value:
        raise damaged(f"{quoted(text)} is not a number")
    return value


def parts(element: Element) -> list[Element]:
    return [part for part in element if part.tag != "Extension"]
