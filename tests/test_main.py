import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from engine.settings import ABOUT, flag
from tests.engine.export.written import UNPAINTED

ROOT = Path(__file__).parents[1]
PENGUINS = ROOT / "resources" / "samples" / "penguins.csv"


def test_grow_and_show_print_the_same_tree(treewright, tmp_path):
    project = tmp_path / "p.treewright"
    for form in ([], ["--json"]):
        code, grown, _ = treewright("grow", PENGUINS, "--target", "species", "-o", project, *form)
        assert code == 0
        assert treewright("show", project, *form)[1] == grown
    tree = json.loads(grown)
    root = tree["nodes"][0]
    assert (tree["target"], tree["classes"]) == ("species", ["Adelie", "Chinstrap", "Gentoo"])
    assert (root["parent"], root["depth"], root["rows"]) == (None, 0, 258)
    assert sum(node["rows"] for node in tree["nodes"] if node["column"] is None) == sum(
        root["counts"].values()
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["grow", PENGUINS], "--target"),
        (["grow", PENGUINS, "--target", "kind"], "no column 'kind'"),
        (["grow", PENGUINS, "--target", "species", "--max-depth", "deep"], "--max-depth"),
        (["grow", PENGUINS, "--target", "species", "--holdout", "25"], "at most 0.9"),
        (["grow", PENGUINS, "--target", "species", "--cost", "Adelie=2"], "ACTUAL:PREDICTED=COST"),
        (["grow", PENGUINS, "--target", "species", "--cost", "Adelie:Emperor=2"], "'Emperor'"),
        (["grow", PENGUINS, "--target", "species", "-o", ROOT / "absent" / "p"], "Cannot write"),
        (["grow", "absent.csv", "--target", "y"], "absent.csv"),
        (["show", PENGUINS], "project"),
        (["gorw", PENGUINS], "neither a file nor a command"),
    ],
)
def test_bad_input_gets_one_line(treewright, words, cause):
    code, out, err = treewright(*words)
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err


def test_a_project_never_replaces_its_table(treewright, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("x,y\n1,a\n2,b\n")
    assert treewright("grow", table, "--target", "y", "-o", table)[0] == 2
    assert table.read_text() == "x,y\n1,a\n2,b\n"


def test_no_output_replaces_the_users_table_or_a_project(treewright, tmp_path):
    table, project, other = tmp_path / "loans.csv", tmp_path / "loans.treewright", tmp_path / "other.tw"
    table.write_text("x,y\n1,a\n2,b\n")
    for path in (project, other, other):
        assert treewright("grow", table, "--target", "y", "-o", path)[0] == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for words in (
        ["export", project, "--format", "csv", "-o", table],
        ["export", project, "--format", "svg", "-o", other],
        ["export", project, "--format", "sql", "-o", project],
        ["predict", project, PENGUINS, "-o", table],
        ["edit", project, "--prune", 0, "-o", table],
        ["grow", PENGUINS, "--target", "species", "-o", table],
    ):
        code, _, err = treewright(*words)
        assert code == 2 and "would replace" in err, words
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    table.unlink()
    for _ in range(2):
        assert treewright("export", project, "--format", "csv", "-o", table)[0] == 0


def test_the_version_needs_no_installation(treewright, monkeypatch):
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if "site-packages" not in entry])
    code, out, _ = treewright("--version")
    assert code == 0 and out.startswith("treewright ")


def test_a_bad_output_is_named_before_the_table_is_read(treewright, tmp_path):
    err = treewright("grow", "absent.csv", "--target", "y", "-o", tmp_path / "nowhere" / "p")[2]
    assert "there is no folder" in err


def test_the_tree_shows_weights_and_keeps_100_percent_for_pure_nodes(treewright, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("x,y,w\n1,a,5\n1,b,1\n2,b,9999\n2,a,1\n3,a,1\n")
    out = treewright("grow", table, "--target", "y", "--weight", "w", "--prune", "none", "--min-leaf", 1)[1]
    assert "83.3% a → a (2 rows, weight 6," in out and "0.1% a → b (2 rows" in out
    assert "100% a → a (1 row" in out


def test_a_value_may_be_a_negative_number_with_an_exponent(treewright, tmp_path):
    table, project = tmp_path / "t.csv", tmp_path / "t.treewright"
    table.write_text("x,y\n-1,a\n2,b\n")
    treewright("grow", table, "--target", "y", "-o", project)
    assert "x ≤ -0.001" in treewright("edit", project, "--split", 0, "x", "--cut", "-1e-3", "-o", project)[1]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_gets_one_line():
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, ROOT / "main.py", "inspect", PENGUINS, "--json"]
        done = subprocess.run(
            command, env=environment, stdout=full, stderr=subprocess.PIPE, text=True, check=False
        )
    assert (done.returncode, done.stderr) == (2, "treewright: No space left on device.\n")


def libraries_loaded_by(*commands):
    script = f"""
import contextlib, sys, main
for words in {[list(map(str, words)) for words in commands]}:
    with contextlib.suppress(SystemExit):
        assert main.main(words) == 0
print(*sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def test_help_and_version_load_no_library():
    assert not {"numpy", "numba", "pandas", "pyarrow", "PySide6"} & libraries_loaded_by(
        ["--help"], ["--version"]
    )


def test_only_what_is_painted_loads_qt(tmp_path):
    project = tmp_path / "p.treewright"
    commands = [["grow", PENGUINS, "--target", "species", "-o", project], ["evaluate", project]]
    commands += [["predict", project, PENGUINS, "-o", tmp_path / "scored.csv"]]
    commands += [["export", project, "--format", name, "-o", tmp_path / name] for name in sorted(UNPAINTED)]
    assert "PySide6" not in libraries_loaded_by(*commands)
    assert "PySide6" in libraries_loaded_by(["export", project, "--format", "svg", "-o", tmp_path / "svg"])


def test_output_is_utf8_and_free_of_control_codes_in_any_locale(tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("年齢,y\n1,да\n2,否\x1b[2J\n", encoding="utf-8")
    environment = {**os.environ, "LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    command = [sys.executable, ROOT / "main.py", "grow", table, "--target", "y"]
    out = subprocess.run(command, env=environment, capture_output=True, check=True).stdout.decode()
    assert "年齢 ≤ 1: 0% 否 [2J → да" in out
    assert "\x1b" not in out


def sections_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_manual_names_every_setting_and_its_links_lead_somewhere():
    manual = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")
    assert [name for name in ABOUT if f"`{flag(name)}" not in manual] == []
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for name, section in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not section or section in sections_of(target), f"{page.name} links to {name}#{section}"


def test_columns_may_be_named_in_any_letter_case(treewright):
    exact = treewright("grow", PENGUINS, "--target", "species", "--ignore", "island")
    assert exact[0] == 0
    assert treewright("grow", PENGUINS, "--target", "SPECIES", "--ignore", "Island") == exact
