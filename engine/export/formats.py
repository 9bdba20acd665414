"""Every export format. The command line's choices and the window's menu come from here."""

from dataclasses import dataclass
from enum import Enum, auto


class Group(Enum):
    """Formats of one group take the same options, and stand together in the menu."""

    PICTURE = auto()
    RULES = auto()
    DOCUMENT = auto()
    CODE = auto()
    GRAPH = auto()


@dataclass(frozen=True)
class Format:
    """One kind of exported file."""

    # As --format takes it.
    name: str
    title: str
    suffix: str
    group: Group
    # "module:function", where the function takes an `Export` and returns notes for the user.
    # It is imported on first use, so that no format waits for another's libraries.
    writer: str
    # The tooltip, for a format with its own entry in the menu.
    about: str = ""
    # The writer reads any column of the table, so a project saved without rows cannot give this format.
    needs_rows: bool = False


_PICTURE = "engine.export.writing:write_picture"
_SLIDES = "engine.export.office.slides.contents:write_slides"
_DECLARED = (
    Format("png", "PNG picture", ".png", Group.PICTURE, _PICTURE),
    Format("svg", "SVG drawing", ".svg", Group.PICTURE, _PICTURE),
    Format("pdf", "PDF document", ".pdf", Group.PICTURE, _PICTURE),
    Format(
        "pptx", "PowerPoint slides", ".pptx", Group.PICTURE, _SLIDES,
        "The tree, segments, gains and actions as slides that can be edited.",
    ),
    Format("rules", "Text", ".txt", Group.RULES, "engine.export.office.rules:write_rules"),
    Format("markdown", "Markdown", ".md", Group.RULES, "engine.export.office.rules:write_markdown"),
    Format("csv", "CSV table", ".csv", Group.RULES, "engine.export.office.rules:write_table"),
    Format("xlsx", "Excel workbook", ".xlsx", Group.RULES, "engine.export.office.rules:write_workbook"),
    Format(
        "html", "HTML report", ".html", Group.DOCUMENT, "engine.export.report.page:write_report",
        "One page that works offline, and holds no rows.",
    ),
    Format(
        "sql", "SQL query", ".sql", Group.CODE, "engine.export.code.writers:write_sql",
        "Score a table inside a database.",
    ),
    Format(
        "python", "Python module", ".py", Group.CODE, "engine.export.code.writers:write_python",
        "A predict function that needs no packages.",
    ),
    Format(
        "pmml", "PMML", ".pmml", Group.CODE, "engine.export.code.writers:write_pmml",
        "The tree as a PMML 4.4 model.",
    ),
    Format(
        "json", "JSON", ".json", Group.CODE, "engine.export.records:write_json",
        "Every node and split, as data.",
    ),
    Format(
        "dot", "Graphviz DOT", ".dot", Group.GRAPH, "engine.export.graphs:write_dot",
        "The diagram's source for Graphviz.",
    ),
    Format(
        "mermaid", "Mermaid", ".mmd", Group.GRAPH, "engine.export.graphs:write_mermaid",
        "A flowchart to paste into Markdown.",
    ),
    Format(
        "graphml", "GraphML", ".graphml", Group.GRAPH, "engine.export.graphs:write_graphml",
        "For networkx, Gephi or yEd.",
    ),
)  # fmt: skip
FORMATS = {each.name: each for each in _DECLARED}
# Those that score rows elsewhere.
SCORING = ("sql", "python", "pmml")


def formats_in(group: Group) -> list[str]:
    return [each.name for each in FORMATS.values() if each.group is group]
