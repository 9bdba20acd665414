import json
import subprocess
from base64 import b64decode
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from engine.analysis.colourings import prediction_scale, scale_by
from engine.errors import InputError
from engine.learning.maker import Maker
from engine.project.project import Project
from engine.project.storage.archive import load_project, save_project
from engine.settings import Algorithm, Cost
from engine.tree.conditions import rule_of
from engine.tree.words import rule_words
from tests.engine.export.judges import exported, program
from tests.engine.export.samples import NOTE, PIPE, deep_tree, edited_tree, markup_tree
from tests.engine.export.written import WORDED
from tests.support import grown, table_of


@pytest.fixture
def page(browser, tmp_path):
    """Opens a model's report, and gives a function that finds elements. No script may fail."""

    def show(model, width=1366, scheme="light", **options):
        exported(model, "html", tmp_path, **options)
        screen = {"width": width, "height": 768, "deviceScaleFactor": 1, "mobile": width < 500}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        wish = {"name": "prefers-color-scheme", "value": scheme}
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [wish]})
        browser.get_log("performance")
        browser.get((tmp_path / "tree.html").as_uri())
        return lambda selector: browser.find_elements("css selector", selector)

    yield show
    assert browser.get_log("browser") == []


@cache
def loans():
    """A quarter of 400 loans are bad, and 80 of those are among the 100 new ones with records."""
    records, years = ["yes"] * 200 + ["no"] * 200, [1, 9] * 200
    y = ["bad" if (row < 160 and row % 2 == 0) or row >= 380 else "good" for row in range(400)]
    table = table_of(records=records, years=years, amount=[10] * 400, y=y)
    return grown(replace(table, name="loans.csv"), holdout=0, max_leaves=3)


def texts(elements):
    return [" ".join(each.get_attribute("textContent").split()) for each in elements]


def outline_in(find):
    (shown,) = [each for each in find(".outline") if each.is_displayed()]
    return shown


def test_it_opens_with_the_top_segments_the_data_and_the_scores(page):
    find = page(loans())
    assert texts(find("h1")) == ["One segment with 25% of the rows holds 80% of those where y is bad"]
    assert texts(find("#data")) == ["loans.csv: 400 training rows."]
    assert texts(find("#top li")) == ["80.0% bad years ≤ 5 and records is yes Leaf 4 · 100 rows"]
    assert "right for 90.0%. Always saying good would get 75.0%." in find("#verdict")[0].text
    assert {"80.0%", "records is yes"} <= set(texts(outline_in(find).find_elements("tag name", "text")))
    assert "years ≤ 5 and records is yes; 80.0% bad; 100 rows" in texts(find(".spoken li"))
    assert find("#top")[0].rect["y"] < outline_in(find).rect["y"] < 768


def test_a_tree_without_figures_gets_no_report(page):
    with pytest.raises(InputError, match="The report needs figures that the imported file lacks"):
        page(replace(loans(), maker=Maker("another tool", lacks_figures=True)))


def test_numbers_and_costs_are_set_against_guessing_too(page):
    table = table_of(x=[1] * 4 + [2] * 4, y=[0, 0, 0, 4, 4, 4, 4, 8], z=list("aaaaaabb"))
    words = page(grown(table, holdout=0, ignore=("z",)))("#verdict")[0].text
    assert "explains 57% of the variation in y. Always predicting the mean explains none." in words
    costly = grown(table, target="z", holdout=0, ignore=("y",), costs=(Cost("b", "a", 2),))
    assert "costs 0.250 a row. Always saying a would cost 0.500." in page(costly)("#verdict")[0].text


def test_it_follows_the_event_colouring_measures_actions_and_names(page, treewright, tmp_path):
    project = tmp_path / "p.treewright"
    save_project(Project(loans().data.table, loans().settings, loans()), project)
    edits = ["--event", "good", "--measure", "Lent=SUM(amount)", "--action", 0, "Lend"]
    edits += ["--display-name", "years", "Years in job", "--relabel", "y", "good", "repaid"]
    assert treewright("edit", project, *edits, "-o", project)[0] == 0
    save_project(load_project(project), project, with_rows=False)
    model = load_project(project).model

    def colours(find):
        return [each.value_of_css_property("fill") for each in find(".tint")]

    find = page(model)
    assert "y is repaid" in find("h1")[0].text and "75.0% repaid" in find(".card")[0].text
    for part in (outline_in(find), find("#world")[0], find("#rules")[0]):
        assert all(words in texts([part])[0] for words in ("Years in job", "Lent", "Lend"))
    assert texts(find("#actions td")) == ["Lend", "400", "100.0%", "75.0%", "4,000"]
    by_rate = colours(find)
    by_money = colours(find := page(model, colouring=partial(scale_by, "Lent")))
    assert find("#legend")[0].text.startswith("Lent") and by_money != by_rate
    assert len(set(by_rate)) == 5 and len(set(colours(page(model, colouring=prediction_scale)))) == 2


@pytest.mark.parametrize(("seed", "scheme"), [(0, "light"), (1, "dark"), (4, "light")])
def test_it_fits_a_phone_and_can_be_read_there(page, browser, seed, scheme):
    find = page(edited_tree(seed), 360, scheme)
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    assert find("#rules")[0].rect["width"] <= 360
    outline = outline_in(find)
    assert outline.get_attribute("class") == f"outline narrow {scheme}"
    sizes = "return [...arguments[0].querySelectorAll('text')].map((each) => each.getScreenCTM().a * "
    assert min(browser.execute_script(sizes + "each.getAttribute('font-size'))", outline)) >= 10.9


def test_tab_goes_through_the_rules_and_out_again(page, browser):
    find = page(loans())
    first, second, _ = find("#rules td button")
    first.send_keys(Keys.TAB)
    assert browser.switch_to.active_element == second
    second.send_keys(Keys.SPACE)
    assert find("#details b")[0].text == f"Leaf {second.text}"
    first.send_keys(Keys.SHIFT, Keys.TAB)
    assert browser.switch_to.active_element == find("#rules th button")[-1]
    find("#canvas")[0].send_keys(Keys.TAB)
    assert browser.switch_to.active_element == find("#zoom-out")[0]


def test_paper_gets_every_rule_and_an_outline_of_all_the_rows(page, browser, tmp_path):
    find = page(grown(table_of(x=range(158), y=list("abc" * 53)[:158]), holdout=0), scheme="dark")
    assert find("#rule-count")[0].text == "Showing 50 of 158 segments"
    (tmp_path / "paper.pdf").write_bytes(b64decode(browser.execute_cdp_cmd("Page.printToPDF", {})["data"]))
    read = subprocess.check_output([program("pdftotext"), "-raw", tmp_path / "paper.pdf", "-"]).decode()
    pages = [" ".join(each.split()) for each in read.split("\f")]
    text = " ".join(pages)
    assert "Showing 158 of 158 segments" in text and text.count("rows 1 share 0.6%") == 158
    (outline,) = [each for each in pages if "All rows" in each]
    assert "they hold 139 of the segments" in outline and outline.count("(100%)") == 19
    assert "Explore" not in text and len(find("#rules tbody tr")) == 50


def test_the_wheel_scrolls_and_with_ctrl_it_zooms(page, browser):
    find = page(loans())
    (canvas,), (world,) = find("#canvas"), find("#world")
    browser.execute_script("arguments[0].scrollIntoView()", canvas)
    top, width = browser.execute_script("return scrollY"), world.rect["width"]
    over = ScrollOrigin.from_element(canvas)
    ActionChains(browser, 0).scroll_from_origin(over, 0, -100).perform()
    WebDriverWait(browser, 10, 0.05).until(lambda _: browser.execute_script("return scrollY") == top - 100)
    assert world.rect["width"] == width and "pan-y" in canvas.value_of_css_property("touch-action")
    held = ActionChains(browser, 0).key_down(Keys.CONTROL)
    held.scroll_from_origin(over, 0, -200).key_up(Keys.CONTROL).perform()
    assert world.rect["width"] > 1.2 * width


def test_after_back_the_filters_agree_with_the_rules(page, browser):
    find = page(loans())
    Select(find("#predicts")[0]).select_by_visible_text("good")
    find("#least")[0].send_keys("150")
    assert texts(find("#rule-count")) == [
        "Showing 1 of 3 segments: those that predict good and have at least 150 rows"
    ]
    browser.get("about:blank")
    browser.back()
    state = [each.get_attribute("value") for each in find("#predicts, #least")], len(find("#rules tbody tr"))
    assert state in ((["", ""], 3), (["1", "150"], 1))


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1, 1], "y": ["a", "a"]},
        {"x": [f"shop {row}" for row in range(300)] * 2, "y": list("ab") * 300},
        {"x" * 1500: ["a", "b"], "y": ["c", "d"]},
    ],
    ids=["one leaf", "300 branches", "endless names"],
)
def test_odd_trees_get_a_page_too(page, browser, columns):
    model = grown(table_of(**columns), algorithm=Algorithm.ID3, holdout=0, use=(next(iter(columns)),))
    assert f" of {len(model.tree.leaves)} segment" in page(model, 360)("#rule-count")[0].text
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360


def test_markup_stays_text_and_nothing_is_fetched(page, browser, tmp_path):
    find = page(markup_tree())
    find('.card[data-node="1"] > .frame')[0].click()
    details = find("#details")[0].text
    assert f"{PIPE} is <b>x" in details and NOTE in details and "否 set by hand" in details
    assert [item.text for item in find("#legend span")] == list(markup_tree().tree.classes)
    assert not find("img") and not find("#rules b") and len(find("script")) == 2
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"}
    assert asked - {"data:,"} == {(tmp_path / "tree.html").as_uri()}


def test_fold_pan_zoom_and_keys(page, browser):
    find = page(markup_tree())

    def root():
        return find('.card[data-node="0"] > .frame')[0].rect

    before = root()
    find(".toggle")[0].click()
    assert len(find(".card")) == 1 and "4 nodes folded" in find(".toggle")[0].text
    assert root() == pytest.approx(before, abs=0.01)
    canvas = find("#canvas")[0]
    canvas.send_keys(Keys.ENTER, Keys.DOWN, Keys.RIGHT)
    assert len(find(".card")) == 5 and find("#details b")[0].text == "Leaf 2"
    ActionChains(browser, 0).drag_and_drop_by_offset(canvas, 50, 30).perform()
    assert (root()["x"] - before["x"], root()["y"] - before["y"]) == pytest.approx((50, 30), abs=1)
    canvas.send_keys("+")
    assert root()["width"] > 1.2 * before["width"]


def test_rules_sort_filter_and_open_their_leaf(page):
    model = edited_tree(1)
    find, tree = page(model), model.tree
    find("#rules th button")[2].click()
    Select(find("#predicts")[0]).select_by_visible_text("R&D")
    leaves = [int(row.get_attribute("data-node")) for row in find("#rules tbody tr")]
    assert sorted(leaves) == sorted(leaf for leaf in tree.leaves if tree.predicted(leaf) == "R&D")
    assert tree.train.rows[leaves].tolist() == sorted(tree.train.rows[leaves], reverse=True)
    find("#rules tbody tr")[-1].click()
    assert find(".card.selected")[0].get_attribute("data-node") == str(leaves[-1])
    assert find("#details p")[0].text == rule_words(tree, rule_of(tree, leaves[-1]))
    assert "seen while editing" in find("#scores")[0].text and "ID3" in find("#settings")[0].text


def test_no_cards_overlap_when_all_is_unfolded(page, browser):
    model = edited_tree(4)
    (unfold,) = page(model)("#unfold")
    while unfold.is_enabled():
        unfold.click()
    places = sorted(browser.execute_script("return shown.map((node) => [node.y, node.x])"))
    assert len(places) == len(model.tree.nodes)
    assert all(a[0] < b[0] or b[1] - a[1] >= 179 for a, b in pairwise(places))


def test_a_deep_tree_opens_folded(page):
    find = page(deep_tree())
    assert len(find(".card")) < 30 and find("#rule-count")[0].text == "Showing 50 of 3,000 segments"


@pytest.mark.parametrize("name", sorted(WORDED - {"xlsx"}))
def test_no_export_holds_rows(tmp_path, name):
    table = table_of(x=[1.234, 2.345, 8.456, 9.567], who=["Secret A", "Secret B"] * 2, y=list("aabb"))
    text = exported(grown(table), name, tmp_path)
    assert "secret" not in text.lower() and not any(value in text for value in ("1.234", "2.345", "8.456"))


@pytest.mark.parametrize(
    "name", ["Monthly household income after tax, in euros", "YearsWithTheCurrentEmployer", "w" * 40]
)
def test_a_card_holds_its_column_s_whole_name_and_no_part_of_a_number(page, browser, name):
    bands = [f"the sum of {at}{'0' * 30}" for at in (1, 2)]
    find = page(grown(table_of(**{name: bands * 2}, y=list("abab"))), 375)
    top = '.card[data-node="0"]'
    assert "".join(texts(find(f"{top} > text.strong"))[1:]).replace(" ", "") == f"{name}?".replace(" ", "")
    outside = f"""const frame = document.querySelector('{top} > .frame').getBBox();
        return [...document.querySelectorAll('{top} > text')].map((text) => text.getBBox())
            .filter((box) => box.width > frame.width || box.y + box.height > frame.height).length"""
    assert browser.execute_script(outside) == 0
    (label,) = texts(find('.card[data-node="1"] > g > text'))
    assert label == "the sum of …"
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 375
