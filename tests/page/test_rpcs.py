"""The RPCs that were made for the page, over gRPC."""

import csv
import gzip
import random
from itertools import combinations, pairwise, permutations

import grpc
import pytest

import fastsep as fs
from fastsep.cli import main
from fastsep.remote.rpcs import Rpc
from tests.server.test_malformed import PROPER, spoil
from tests.servers import random_graph

STUDY = {"text": "dag { u [latent]; x -> m -> y; x <- c -> y; m <- u -> y; c -> Cc; a -> x }"}


@pytest.fixture(scope="module")
def call(server):
    stub = server.stub()
    return lambda name, **fields: getattr(stub, name)(Rpc(name).request(**fields))


def refusal(call, name, **fields):
    with pytest.raises(grpc.RpcError) as raised:
        call(name, **fields)
    return f"{raised.value.code().name}: {raised.value.details()}"


def edges_with(view, flag):
    return {e.edge.source + e.edge.target for e in view.edges if getattr(e, flag)}


def graph_at(call, info):
    return fs.parse(call("WriteGraph", graph={"digest": info.digest}, format="dagitty").text)


@pytest.mark.parametrize(
    ("focus", "verdict", "holds", "path"),
    [
        ({}, "Biased", False, "xcy"),
        ({"given": ["c"]}, "The adjustment set is valid", True, ""),
        ({"show": "separation", "given": ["c"]}, "Not separated", False, "xmy"),
        ({"show": "separation", "y": ["Cc"], "given": ["c"]}, "Separated", True, ""),
        ({"y": []}, "", False, ""),
    ],
)
def test_a_view_answers(call, focus, verdict, holds, path):
    view = call("GetView", graph=STUDY, focus={"x": ["x"], "y": ["y"], **focus})
    assert (view.verdict.partition(":")[0].rstrip("."), view.holds) == (verdict, holds)
    assert "".join(view.path_nodes) == path
    assert {*map(frozenset, edges_with(view, "open"))} == {*map(frozenset, pairwise(path))}
    is_effect = bool(verdict) and "show" not in focus
    assert edges_with(view, "causal") == ({"xm", "my"} if is_effect else set())


def test_the_layout_is_sound_and_stays_put(call):
    view = call("GetView", graph=STUDY)
    asked = call("GetView", graph=STUDY, focus={"x": ["x"], "y": ["y"], "given": ["m"]})
    assert [(n.x, n.y) for n in view.nodes] == [(n.x, n.y) for n in asked.nodes]
    for a, b in combinations(view.nodes, 2):
        assert 2 * abs(a.x - b.x) > a.width + b.width or 2 * abs(a.y - b.y) > a.height + b.height
    boxes = {node.name: node for node in view.nodes}
    for edge in view.edges:
        ends = (edge.edge.source, edge.curve[:2]), (edge.edge.target, edge.curve[-2:])
        for name, (x, y) in ends:
            box = boxes[name]
            assert abs(x - box.x) < box.width / 2 + 13 and abs(y - box.y) < box.height / 2 + 13


def test_a_large_graph_shows_a_part_that_grows(call, client):
    g = random_graph(3000, window=20)
    graph, focus = {"digest": client.put(g).digest}, {"x": ["1000"], "y": ["2900"]}
    view = call("GetView", graph=graph, focus=focus)
    shown = {node.name for node in view.nodes}
    assert len(shown) == 24 and {"1000", "2900"} <= shown
    (gap,) = (edge.nodes_left_out for edge in view.edges if edge.nodes_left_out)
    assert gap == len(set(view.path_nodes) - shown)
    more = call("GetView", graph=graph, focus={**focus, "expanded": ["7"]})
    assert {node.name for node in more.nodes} == shown | {"7", *map(str, g.neighbours(7))}
    assert "RESOURCE" in refusal(call, "GetView", graph=graph, focus={"expanded": ["7"] * 31})


def test_a_picture_is_that_of_draw(call):
    g, focus = fs.parse(STUDY["text"]), {"x": ["x"], "y": ["y"]}
    content = call("DrawPicture", graph=STUDY, focus=focus, format="dot", bare=True).content
    assert content == fs.draw(g, "x", "y", show="bias", caption=False, key=False).render("dot")
    assert call("DrawPicture", graph=STUDY, format="png").content.startswith(b"\x89PNG")


def test_finding_nodes(call):
    graph = {"text": 'dag { Wage; "age group"; b [label="Old AGE"]; Age; Sex }'}
    found = call("FindNodes", graph=graph, text="age")
    assert found.nodes == ["Age", "age group", "Wage", "b"]
    assert (found.labels, found.count) == (["", "", "", "Old AGE"], 4)


def test_files_are_read_and_written(call):
    content = gzip.compress("From;To\nGröße;b\n".encode("cp1252"))
    info = call("ReadGraph", content=content, file_name="edges.csv.gz").info
    graph, focus = {"digest": info.digest}, {"x": ["Größe"], "y": ["b"]}
    written = fs.parse(call("WriteGraph", graph=graph, format="dot", focus=focus).text)
    assert written == fs.Graph([("Größe", "b")], exposure="Größe", outcome="b")
    assert "line 2" in refusal(call, "ReadGraph", content=b"dag {\n a -> ; }")
    assert "latent mark" in refusal(call, "WriteGraph", graph=STUDY, format="edgelist")
    assert "max-text-bytes" in refusal(call, "ReadGraph", content=gzip.compress(b" " * 2**24))


def test_a_file_name_is_never_opened(call, tmp_path):
    (path := tmp_path / "g.dagitty").write_text("dag { a -> b }")
    assert "empty" in refusal(call, "ReadGraph", file_name=str(path))


def test_a_changed_label_is_shown(call):
    call("EditGraph", graph={"text": 'dag { a [label="Uploaded"] }'})
    for attributes, line in (('[label="Old"]', "Old"), ('[label="New"]', "New"), ("", "a")):
        read = call("ReadGraph", content=f"dag {{ a {attributes} }}".encode()).info
        edited = call("EditGraph", graph={"digest": read.digest}, add_nodes="b", memory_only=True)
        for info in (read, edited.info):
            assert call("GetView", graph={"digest": info.digest}).nodes[0].lines == [line]


def test_the_key_of_a_file_is_not_taken_for_a_digest(call, client):
    text = 'dag { a [label="Age", pos="1,2"]; a -> keyed }'
    key = call("ReadGraph", content=text.encode()).info.digest
    with pytest.raises(fs.GraphNotFound):
        client.get(key)
    # Only an edit without memory_only reaches the store.
    assert call("EditGraph", graph={"digest": key}).info.digest == client.put(fs.parse(text)).digest


def test_a_graph_is_written_with_its_own_marks_on_request(call):
    graph = {"text": "dag { a [exposure]; b [outcome]; a -> b }"}
    written = call("WriteGraph", graph=graph, format="dagitty", focus={"use_marks": True})
    assert fs.parse(written.text) == fs.parse(graph["text"])


def test_nodes_and_marks_are_edited(call):
    graph = {"text": "dag { u [latent]; a <-> b; b -> c; u -> c }"}
    marks = {
        "unmark": [{"name": "latent", "nodes": ["u"]}],
        "mark": [{"name": "latent", "nodes": ["n"]}],
    }
    edge = {"source": "n", "target": "c"}
    edited = call("EditGraph", graph=graph, remove_nodes="a", add_nodes="nz", add=[edge], **marks)
    assert graph_at(call, edited.info) == fs.parse("dag { n [latent]; z; {b u n} -> c }")
    assert "already" in refusal(call, "EditGraph", graph=graph, add_nodes="a")
    assert "unknown node" in refusal(call, "EditGraph", graph=graph, remove_nodes="q")
    ring = {"text": "pdag { a -> c <- b; c -> d }"}
    assert "not a valid" in refusal(call, "EditGraph", graph=ring, remove_nodes="a")


def test_pages_of_effects_make_the_whole_table(call):
    g, rows, start = fs.parse(STUDY["text"]), [], 0
    while start < 36:
        page = call("GetEffects", graph=STUDY, start=start, limit=4)
        assert len(page.effects) <= 4 and page.pair_count == 36
        rows, start = [*rows, *page.effects], page.next
    pairs = list(permutations([v for v in g.nodes if v != "u"], 2))
    assert [(row.x, row.y) for row in rows] == pairs
    assert [row.method for row in rows] == [fs.identification_method(g, *p).method for p in pairs]
    filters = {"x_text": "C", "y_text": "y", "methods": ["adjustment"]}
    (row,) = call("GetEffects", graph=STUDY, **filters).effects
    assert (row.x, row.y, row.set) == ("c", "y", "{}")


def test_effects_as_csv_are_those_of_the_command(call, tmp_path):
    text = 'dag { "=1+1" -> x -> "a,b" -> y; "=1+1" -> "a,b"; "a,b" <-> y }'
    (tmp_path / "g.dagitty").write_text(text)
    with pytest.raises(SystemExit):
        main(["effects", str(tmp_path / "g.dagitty"), "-o", str(tmp_path / "effects.csv")])
    table = call("GetEffects", graph={"text": text}, as_csv=True).csv
    expected = (tmp_path / "effects.csv").read_text()
    assert [*csv.reader(table.splitlines())] == [*csv.reader(expected.splitlines())]


def test_a_diff(call, client):
    old, new = {"text": "dag { a -> b -> c }"}, {"text": "dag { a -> b -> c; a -> c }"}
    diff = call("GetDiff", graph=old, other=new)
    assert [(c.x, c.y, c.before, c.after, c.holds) for c in diff.changes] == [
        ("b", "c", "adjustment for {}", "adjustment for {a}", False)
    ]
    assert (diff.change_count, diff.broken_count) == (1, 1)
    assert call("GetDiff", graph=old, other=new, x=["a"]).change_count == 0
    large = {"digest": client.put(random_graph(4000)).digest}
    assert "max-rows" in refusal(call, "GetDiff", graph=large, other=large)


FOCUS = {"x": ["x"], "y": ["y"], "given": ["c"], "expanded": ["a"]}
VALID = {
    "GetView": {"graph": STUDY, "focus": FOCUS},
    "DrawPicture": {"graph": STUDY, "focus": FOCUS, "format": "dot"},
    "FindNodes": {"graph": STUDY, "text": "c"},
    "ReadGraph": {"content": b"dag { a -> b }", "file_name": "g.dag", "kind": "dag"},
    "WriteGraph": {"graph": STUDY, "focus": FOCUS, "format": "dot"},
    "GetEffects": {"graph": STUDY, "x_text": "c", "methods": ["ID"], "start": 1, "limit": 2},
    "GetDiff": {"graph": STUDY, "other": STUDY, "x": ["x"], "y": ["y"]},
}


@pytest.mark.parametrize("name", VALID)
def test_bad_requests_get_a_proper_status(server, name):
    rng, method, seen = random.Random(0), getattr(server.stub(), name), set()
    method(Rpc(name).request(**VALID[name]))
    for _ in range(40):
        spoil(rng, request := Rpc(name).request(**VALID[name]))
        try:
            method(request)
        except grpc.RpcError as error:
            seen.add(error.code().name)
    assert seen and seen <= PROPER
