"""The Export menu, whose formats come from the registry, and copying a rule."""

from functools import partial

from engine.export.formats import FORMATS, Format, Group, formats_in
from gui.dialogs import exporting
from gui.dialogs.picture.dialog import PictureDialog, as_on_screen, copy_picture, export_options
from gui.document.document import Document
from gui.shell.actions.base import Action, has_node, has_rows, has_tree
from gui.shell.window import MainWindow

# The groups whose formats each have an entry, with its menu and its part of that menu.
_PLACES = {
    Group.DOCUMENT: ("Export", "read"),
    Group.CODE: ("Export", "code"),
    Group.GRAPH: ("Export/For graph tools", "code"),
}
_ICONS = {"html": "ph.globe", "sql": "ph.database", "python": "ph.code"}


def _titles(group: Group) -> str:
    *others, last = (FORMATS[name].title for name in formats_in(group))
    return f"{', '.join(others)} or {last}"


def _open_picture_dialog(window: MainWindow, kind: str = "png", to_print: bool = False) -> None:
    PictureDialog(window.document, window, kind, to_print).open()


def _copy_picture(window: MainWindow) -> None:
    document = window.document
    copy_picture(window, document, export_options(document, as_on_screen(document)))


def _export(name: str, window: MainWindow) -> None:
    if name == "sql":
        exporting.export_sql(window, window.document)
    else:
        exporting.export(window, window.document, [name])


def _can_score(document: Document) -> bool:
    return document.model is not None or document.forest is not None


def _entry(each: Format) -> Action:
    menu, part = _PLACES[each.group]
    return Action(
        f"export-{each.name}",
        f"{each.title}…",
        partial(_export, each.name),
        menu,
        group=part,
        icon=_ICONS.get(each.name, ""),
        tip=each.about,
        enabled=has_rows if each.needs_rows else has_tree,
    )


def _copy_rule(form: str) -> Action:
    return Action(
        f"copy-rule-{form}",
        exporting.RULE_FORMS[form],
        lambda window: exporting.copy_rule(window.document, form, window),
        "Node",
        group="copy",
        icon="ph.copy" if form == "words" else "",
        tip="Copy what a row must meet to reach this node.",
        enabled=has_node,
        button="Copy rule" if form == "words" else "",
    )


ACTIONS: tuple[Action, ...] = (
    Action(
        "export-picture",
        "Picture or PDF…",
        _open_picture_dialog,
        "Export",
        group="picture",
        shortcut="Ctrl+E",
        icon="ph.image",
        tip=f"The diagram as {_titles(Group.PICTURE)}.",
    ),
    Action(
        "export-pptx",
        "PowerPoint…",
        partial(_open_picture_dialog, kind="pptx"),
        "Export",
        group="picture",
        icon="ph.presentation-chart",
        tip=FORMATS["pptx"].about,
    ),
    Action(
        "copy-picture",
        "Copy picture",
        _copy_picture,
        "Export",
        group="picture",
        shortcut="Ctrl+Shift+C",
        tip="Put what is unfolded on the clipboard.",
    ),
    Action(
        "print",
        "Print…",
        partial(_open_picture_dialog, kind="pdf", to_print=True),
        "Export",
        group="picture",
        shortcut="Ctrl+P",
        icon="ph.printer",
        tip="Print the diagram on one page or several.",
    ),
    Action(
        "export-rules",
        "Rules…",
        lambda window: exporting.export_rules(window, window.document),
        "Export",
        group="read",
        icon="ph.list-bullets",
        tip=f"One rule a leaf: {_titles(Group.RULES)}.",
    ),
    *(_entry(FORMATS[name]) for group in _PLACES for name in formats_in(group)),
    Action(
        "score-file",
        "Score a file…",
        lambda window: exporting.score_new_file(window, window.document),
        "Export",
        group="score",
        icon="ph.table",
        tip="Add the prediction, the leaf, the probabilities and any action to another table.",
        enabled=_can_score,
    ),
    Action(
        "score-database",
        "Score a table in a database…",
        lambda window: exporting.score_new_file(window, window.document, in_database=True),
        "Export",
        group="score",
        tip="Fetch its rows, and save them with their predictions as a file.",
        enabled=_can_score,
    ),
    Action(
        "with-segment",
        "Add segment names and probabilities",
        lambda window: exporting.toggle_segment(),
        "Export",
        group="score",
        tip="SQL, Python, PMML and scored files then give the leaf's name and the event's probability too.",
        checked=lambda window: exporting.adds_segment(),
    ),
    *map(_copy_rule, exporting.RULE_FORMS),
)
