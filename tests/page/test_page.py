"""The page, in Chromium. Every test fails on a script error, or on a request to another host."""

import csv
import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

import fastsep as fs
from tests.page.browser import CHROMIUM, NO_CHROMIUM, chromium, settle
from tests.servers import FASTSEP, Server, random_graph

pytestmark = pytest.mark.skipif(not CHROMIUM, reason=NO_CHROMIUM)
expect.set_options(timeout=60_000)  # a new server may be compiling

X = "<img src=x onerror=alert(1)>"
Y = '</text><script>alert("y")</script>'
C = "=c&amp;#d"
STUDY = fs.Graph([(X, "m"), ("m", Y), (C, X), (C, Y), ("a", X)])


@contextmanager
def exploring(*arguments, **environment):
    """`fastsep explore` and its address. FASTSEP_INSTALLED names another copy of the command."""
    command = [os.environ.get("FASTSEP_INSTALLED", FASTSEP), "explore", *arguments]
    options = {"stdout": subprocess.PIPE, "text": True, "env": os.environ | environment}
    with subprocess.Popen(command, **options) as process:
        try:
            yield process, process.stdout.readline().split()[4]
        finally:
            process.kill()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    fs.write(STUDY, path := tmp_path_factory.mktemp("page") / "study.dagitty")
    with exploring(path, "--no-browser", "--port", "0") as (_, url):
        yield url
    assert fs.read(path) == STUDY


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens an address as a new user, who shares no storage with any other."""
    faults = []

    def open_page(url, **fields):
        page = stack.enter_context(browser.new_context()).new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda note: "Policy" in note.text and faults.append(note.text))
        origin = url.partition("/#")[0]
        page.on("request", lambda sent: origin in sent.url or faults.append(sent.url))
        page.goto(f"{url}/#{urlencode(fields, doseq=True)}" if fields else url)
        return page

    with ExitStack() as stack:
        yield open_page
    assert not faults


def click(page, *names, tool=None):
    if tool:
        settle(page)  # a graph's first view chooses the tool
        page.get_by_role("radio", name=tool, exact=True).check()
    for name in names:
        names_shown = "nodes => nodes.map(node => node.dataset.name)"
        settle(page)
        page.locator(".node").nth(
            page.locator(".node").evaluate_all(names_shown).index(name)
        ).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path()


def test_clicks_ask_and_the_address_holds_the_question(study, visit):
    page = visit(study)
    click(page, X, Y)
    expect(page.locator("#verdict h2")).to_contain_text("Biased")
    expect(page.locator(".path")).to_have_text(f"{X} ← {C} → {Y}")
    expect(page.locator(".edge.open")).to_have_count(2)
    expect(page.locator(".formula sub")).to_contain_text(C)
    page.locator("#sets").get_by_role("button", name=C).click()
    expect(page.locator("#verdict")).to_contain_text("The adjustment set is valid")
    click(page, "m")
    expect(page.locator("#verdict")).to_contain_text("m may not be adjusted for")
    page.get_by_role("radio", name="Independence").check()
    expect(page.locator("#verdict h2")).to_contain_text("Separated")
    assert page.locator("main img, main script").count() == 0
    expect(visit(page.url).locator("#verdict h2")).to_contain_text("Separated")


def test_the_keyboard_alone(study, visit):
    page = visit(study)
    settle(page)
    for text, key in (("<img", "e"), ("script", "o"), ("amp", "l")):
        page.keyboard.type(f"/{text}\n")
        expect(page.locator(".node:focus")).to_contain_text(text)
        page.keyboard.press(key)
        settle(page)
    expect(page.locator("#sets")).to_contain_text("were measured")
    expect(page.locator("#formula")).to_contain_text("through the front door")
    page.keyboard.press("Control+z")
    expect(page.locator("#formula")).to_contain_text("Identified by adjustment")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".node:focus")).not_to_have_attribute("data-name", C)


def test_edits_are_private_and_survive_a_reload(study, visit):
    page = visit(study, graph="study", x=X, y=Y, given=C, tab="changes")
    click(page, "a", Y, tool="Edge")
    row = page.locator("#diff tr", has_text="✕ was").filter(has_text=X).first
    expect(row).to_contain_text(", a}")
    click(page, "m", tool="Remove")
    expect(page.locator("#size")).to_have_text("dag · 4 nodes · 4 edges")
    page.reload()
    expect(page.locator("#edits li")).to_have_text([f"Added a → {Y}", "Removed the node m"])
    expect(visit(study).locator("#size")).to_have_text("dag · 5 nodes · 5 edges")
    press(page, "Undo")
    expect(page.locator("#size")).to_have_text("dag · 5 nodes · 6 edges")
    press(page, "Download…")
    edited = fs.read(downloaded(page, "dagitty"))
    assert set(edited.edges()) == {*STUDY.edges(), ("a", "->", Y)}
    assert (edited.exposure, edited.adjusted) == ({X}, {C})
    assert "Biased" in downloaded(page, "SVG").read_text()
    press(page, "Close")
    press(page, "Redo")
    expect(page.locator(".node")).to_have_count(4)


def test_undo_gives_a_removed_node_its_role_back(study, visit):
    page = visit(study, graph="study", x=X, y=Y, given=C)
    click(page, C, tool="Remove")
    expect(page.locator("#verdict")).to_contain_text("No adjustment is needed")
    page.reload()
    settle(page)
    press(page, "Undo")
    expect(page.locator("#verdict")).to_contain_text("The adjustment set is valid")


def test_errors_show_where_they_happen(study, visit):
    page = visit(study, graph="study", x="nn", y=Y, tab="effects")
    expect(page.locator("#board-error")).to_contain_text("Unknown node 'nn'")
    page = visit(study, graph="study", x="nn", y=Y)
    expect(page.locator("#verdict .error")).to_contain_text("Unknown node 'nn'")
    click(page, Y, "a", tool="Edge")
    expect(page.locator("#board-error")).to_contain_text("cycle")
    expect(page.locator("#undo")).to_be_disabled()
    press(page, "Open or paste…")
    page.locator("#pasted").fill("dag {\n a -> ;\n}")
    press(page, "Open")
    expect(page.locator("#open-error")).to_contain_text("Line 2")
    selected = "box => box.value.slice(box.selectionStart, box.selectionEnd)"
    assert page.locator("#pasted").evaluate(selected) == " a -> ;"
    page.goto(f"{study}/#graph=study&edit=%7B%22add")
    expect(page.locator("#board-error")).to_contain_text("cut short")


def test_a_graph_from_nothing(study, visit):
    page = visit(study)
    press(page, "New")
    expect(page.locator("#hint")).to_contain_text("empty")
    for count, name in enumerate(("p", "q"), 1):
        page.locator("#find").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator(".node")).to_have_count(count)
    click(page, tool="Edge")
    page.locator("#edge-type").select_option("<->")
    click(page, "p", "q")
    expect(page.locator("#size")).to_have_text("admg · 2 nodes · 1 edge")
    click(page, "q", "p")
    expect(page.locator("#size")).to_have_text("dag · 2 nodes · 0 edges")
    page.go_back()
    expect(page.locator(".node")).to_have_count(5)


def test_independencies_and_effects(study, visit):
    page = visit(study, graph="study", tab="independencies")
    statements = page.locator("#statements button")
    expect(statements).to_have_count(len(list(fs.implied_independencies(STUDY))))
    statements.last.click()
    expect(page.locator("#legend")).to_contain_text("Separated")
    page.get_by_role("tab", name="Effects").click()
    page.locator("#effects-x").fill("IMG")
    expect(page.locator("#effect-rows tbody tr")).to_have_count(2)
    rows = list(csv.DictReader(downloaded(page, "Download as CSV").read_text().splitlines()))
    assert [(row["x"], row["y"]) for row in rows] == [(X, "m"), (X, Y)]


def test_a_download_of_effects_is_of_one_graph(study, visit):
    page = visit(study, graph="study", tab="effects")
    settle(page)
    held = []
    page.route("**/GetEffects", lambda route: held.append(route))
    press(page, "Download as CSV")
    page.get_by_role("tab", name="Question").click()
    page.locator("[data-name=m]").press("Delete")
    expect(page.locator(".node")).to_have_count(4)
    with page.expect_request("**/GetEffects") as second:
        held[0].fulfill(json={"csv": "", "next": "1", "pair_count": "25"})
    assert second.value.post_data_json["graph"] == held[0].request.post_data_json["graph"]


def test_a_large_file_shows_a_part(study, visit, tmp_path):
    fs.write(random_graph(2000, window=30), tmp_path / "large.csv")
    page = visit(study)
    press(page, "Open or paste…")
    page.locator("#file").set_input_files(tmp_path / "large.csv")
    expect(page.locator("#legend")).to_contain_text("24 of 2,000 nodes")
    for role, name in (("x", "500"), ("y", "1900")):
        page.locator(f"#find-{role}").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator(f"#chosen-{role}")).to_contain_text(name)
    expect(page.locator(".gap")).to_contain_text("more nodes")
    page.locator(".exposure .more").click()
    expect(page.locator(".exposure .more")).to_have_count(0)
    before = page.locator(".node.exposure").bounding_box()
    page.mouse.move(before["x"] + 5, before["y"] + 5)
    page.mouse.down()
    page.mouse.move(before["x"] + 45, before["y"] + 5, steps=2)
    page.mouse.up()
    assert page.locator(".node.exposure").bounding_box()["x"] == pytest.approx(
        before["x"] + 40, abs=1
    )
    press(page, "Zoom in")
    assert page.locator(".node.exposure").bounding_box()["width"] > 1.2 * before["width"]
    page.get_by_role("tab", name="Independencies").click()
    press(page, "More")
    expect(page.locator("#statements li")).to_have_count(100)


def test_a_server_with_tokens_and_little_memory(visit, tmp_path):
    (tmp_path / "tokens").write_text("secret")
    with Server(http_port=0, token_file=tmp_path / "tokens", max_memory_bytes=120_000) as server:
        page = visit(server.events("ready")[0]["http"])
        page.locator("#token").fill("wrong")
        press(page, "Continue")
        expect(page.locator("#token-error")).to_be_visible()
        page.locator("#token").fill("secret")
        press(page, "Continue")
        expect(page.locator("#hint")).to_contain_text("empty")
        press(page, "Open or paste…")
        page.locator("#pasted").fill('dag { a [label="Age"]; a -> b -> c }')
        press(page, "Open")
        expect(page.locator(".node text")).to_have_text(["Age", "b", "c"])
        click(page, "c", tool="Remove")
        expect(page.locator(".node")).to_have_count(2)
        with fs.connect(server.address, token="secret") as client:
            for seed in range(4):  # these evict the page's graphs
                client.put(random_graph(9, seed))
        assert server.metric("fastsep_evictions_total") >= 2
        click(page, "a", "b", tool="Exposure")
        expect(page.locator("#verdict")).to_contain_text("No adjustment is needed")


def test_the_command_opens_a_browser_and_ends_on_ctrl_c():
    with exploring(BROWSER="echo %s") as (process, url):
        assert process.stdout.readline() == f"{url}\n"
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
