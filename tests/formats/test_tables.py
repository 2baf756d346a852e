"""Edge lists and matrices as people save them."""

import gzip
import io
import sys

import networkx
import pytest

import fastsep as fs

EDGES = [("NA", "001"), ("001", "1"), ("Größe", "1"), ("1", "blood pressure")]
CLEAN = fs.Graph(EDGES)


def rows(line, header="", edges=EDGES):
    return header + "".join(line.format(u, v, i=i) for i, (u, v) in enumerate(edges, 1))


EDGE_LISTS = {
    "clean": rows("{},{}\n", "source,target\n"),
    "bom": rows("{},{}\n", "\ufeffsource,target\n"),
    "crlf": rows("{},{}\r\n", "source,target\r\n"),
    "cr": rows("{},{}\r", "source,target\r"),
    "no final newline": rows("{},{}\n", "source,target\n").rstrip(),
    "semicolons": rows("{};{}\n", "From;To\n"),
    "tabs": rows("{}\t{}\n", "PARENT\tCHILD\n"),
    "bars": rows("{}|{}\n", "cause|effect\n"),
    "excel's sep line": rows("{};{}\n", "sep=;\nfrom;to\n"),
    "empty rows": rows("\n{},{}\n,\n  \n", "\n,\nsource,target\n"),
    "title": rows("{},{}\n", "Edges from the study to date\n\nsource,target\n"),
    "title with commas": rows("{};{}\n", "Study 3, wave 2, final;\n;\nFrom;To\n"),
    "comments": rows("{},{}\n# next\n", "# made by hand, twice\nsource,target\n"),
    "snap": rows("{}\t{}\n", "# Directed graph\n# FromNodeId\tToNodeId\n"),
    "child first": rows("{1},{0}\n", "Child,Parent\n"),
    "to first": rows("{1},0.5,{0}\n", "to_node,weight,from_node\n"),
    "padded": rows("  {} , {}\t\n", " source , target \n"),
    "quoted after a space": rows('"{}", "{}"\n', '"source", "target"\n'),
    "spare columns": rows(",{},{},,\n", ",source,target,,\n"),
    "trailing delimiter": rows("{},{},\n", "source,target\n"),
    "other type column": rows("{},{},is_a\n", "source,target,type\n"),
    "gephi": rows("{},{},Directed,{i}\n", "Source,Target,Type,Id\n"),
    "R write.csv": rows('"{i}","{}","{}"\n', '"","from","to"\n'),
    "R write.csv2": rows('"{i}";"{}";"{}";0,5\n', '"";"from";"to";"w"\n'),
    "R default titles": rows('"{i}","{}","{}"\n', '"","V1","V2"\n'),
    "R write.table": rows('"{i}" "{}" "{}"\n', '"from" "to"\n'),
    "R write.table with tabs": rows("{i}\t{}\t{}\n", "from\tto\n"),
    "R dagitty edges": rows('"{i}","{}","{}","->",NA,NA\n', '"","v","w","e","x","y"\n'),
    "joined files": rows("source,target\n{},{}\n"),
    "joined files with marks": rows("\ufeffsource,target\n{},{}\n"),
    "pasted": rows("{}\u200b,\u200e{}\xa0\n", "source\u200b,target\n"),
    "arrows last": rows('"{}" "{}" ->\n'),
    "arrows between semicolons": rows("{};->;{}\n"),
    "arrow signs": rows("{1},{0},←\n", "from,to,type\n"),
    "code block": rows("{},{}\n", "```csv\nsource,target\n") + "```\n",
    "repeated edges": rows("{},{}\n", "source,target\n", EDGES * 2),
    "no header": rows("{},{}\n"),
    "no header, weights": rows("{},{},0.5\n"),
    "no header, arrows": rows("{1},<-,{0}\n"),
    "no header, comment": rows("{}\t{}\n", "# edges\n"),
}


@pytest.mark.parametrize("variant", EDGE_LISTS)
def test_an_edge_list_reads_as_the_clean_one(variant, tmp_path):
    data = EDGE_LISTS[variant].encode()
    for name, content in {"g.csv": data, "g.txt": data, "g.csv.gz": gzip.compress(data)}.items():
        (tmp_path / name).write_bytes(content)
        assert fs.read(tmp_path / name) == CLEAN


def test_standard_input(monkeypatch):
    data = gzip.compress(EDGE_LISTS["bom"].encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert fs.read("-") == CLEAN


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_networkx_edge_lists(delimiter, tmp_path):
    digraph = networkx.DiGraph([("a", "b", {"weight": 2, "note": "x y"}), ("b", "c", {})])
    networkx.write_edgelist(digraph, tmp_path / "g.edgelist", delimiter=delimiter)
    assert fs.read(tmp_path / "g.edgelist") == fs.Graph(digraph.edges)


def test_nodes_keep_the_order_of_the_file():
    assert fs.parse("to,from\nb,a\n,c\nd,b\n").nodes == ("a", "b", "c", "d")


def test_edge_types():
    g = fs.parse("from,to,edge\na,b,->\nc,b,<--\nc,d,<->\nd,e,\ne,a,Bidirected\nf,,\n")
    assert g == fs.Graph([["a", "b"], ("b", "c"), ("d", "e")], "f", [("c", "d"), ("a", "e")])


@pytest.mark.parametrize("type", ["↔", "bi-directed", "Bidirectional"])
def test_other_spellings_of_a_bidirected_edge(type):
    assert fs.parse(f"from,to,type\na,b,{type}\n").edges() == [("a", "<->", "b")]


def test_an_edge_type_far_down_counts():
    text = rows("{},{},\n", "from,to,type\n", [(i, i + 1) for i in range(500)]) + "0,9,<->\n"
    assert ("0", "<->", "9") in fs.parse(text).edges()


def test_nodes_may_be_named_like_the_header():
    g = fs.parse("source,target\nsource,target\ntarget,x\n")
    assert g == fs.Graph([("source", "target"), ("target", "x")])


def test_the_header_option_settles_a_first_row():
    text = "a,b\nc,d\n"
    with pytest.raises(fs.InvalidGraph, match=r"line 1: cannot tell.*header=True.*--no-header"):
        fs.parse(text)
    assert fs.parse(text, header=True) == fs.Graph([("c", "d")])
    assert fs.parse(text, header=False) == fs.Graph([("a", "b"), ("c", "d")])
    assert fs.parse("cause,effect\n", header=False) == fs.Graph([("cause", "effect")])
    assert fs.parse("My graph\nnode,parent\nb,a\n", header=True) == fs.Graph([("a", "b")])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target\na,b\nb;c\n", "line 3: 'b;c' has no ','"),
        ("source,target\na,b\n2 edges\n", "line 3: '2 edges' has no ','"),
        ("source,target\na,b\nheight, cm,c\n", "line 3, column 3: 3 cells.*needs quotes"),
        ('source,target\n"a\nb",c\n"c,d\nd,e\n', "line 4: a quote is out of place"),
        ("source,target\na,b\n#b,c\n", "line 3, column 1: is '#b' a comment or a node"),
        ("a,b\nsource,target\nb,c\n", "line 1: this looks like an edge"),
        ("My graph\na,b\nb,c\n", "line 1: 'My graph' is no edge"),
        ("a,b,c\nb,c,d\nc,d,e\n", "3 columns and no known header"),
        ("1,5,6\n2,6,7\n3,7,8\n", "3 columns and no known header"),
        ("from,to,type\na,b,->\nb,c,=>\n", "line 3, column 3: '=>' is no type of edge"),
        ("from,to,dir\na,b,forward\nb,c,both\n", "line 3, column 3: 'both' is no type of edge"),
        ("from,to,type\na,b,Confounded\n", "line 2, column 3: 'Confounded' is no type of edge"),
        ("from,to\n1,2.0\n2,3.0\n4,\n", "line 2, column 2: are 2.0 and 2 one node"),
        ("from,to,latent\na,b,TRUE\n", "line 2, column 3: .*'latent' is not read"),
        ("from,to,type\na,b,--\n", "`kind`"),
        ("from,to\na,b\nb,a\n", "cycle: 'a' -> 'b' -> 'a'"),
        ("from,to\na,\u00e9\ne\u0301,b\n", "spelled in two ways"),
        ("from,to,weight\na,b,2\nTotal,,2\n", "line 3: 'Total' is a sum"),
        (" \n", "empty"),
    ],
)
def test_an_unclear_edge_list_is_refused(text, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.parse(text)


def test_the_encodings_of_excel(tmp_path):
    for encoding in ("cp1252", "utf-16"):
        (path := tmp_path / "g.csv").write_text(EDGE_LISTS["clean"], encoding=encoding)
        with pytest.raises(fs.InvalidGraph, match=r"g\.csv: .*not utf-8 text.*--encoding"):
            fs.read(path, encoding="utf-8")
        assert fs.read(path) == fs.read(path, encoding=encoding) == CLEAN


MATRICES = {
    "pandas": ",NA,001,Größe\nNA,0.0,1.0,0.0\n001,0.0,0.0,0.0\nGröße,1.0,1.0,0.0\n",
    "named index": "node,NA,001,Größe\nNA,0,1,0\n001,0,0,0\nGröße,1,1,0\n",
    "rows in another order": ",NA,001,Größe\nGröße,1,1,0\nNA,0,1,0\n001,0,0,0\n",
    "row names last": "NA,001,Größe,node\n0,1,0,NA\n0,0,0,001\n1,1,0,Größe\n",
    "no row names": "NA,001,Größe\n0,1,0\n0,0,0\n1,1,0\n",
    "row numbers": '"","NA","001","Größe"\n"1",0,1,0\n"2",0,0,0\n"3",1,1,0\n',
    "R write.table": '"NA" "001" "Größe"\n"NA" 0 1 0\n"001" 0 0 0\n"Größe" 1 1 0\n',
    "R write.csv2": '"";"NA";"001";"Größe"\n"NA";0;-0,5;0\n"001";0;0;0\n"Größe";1,5;2e-03;0\n',
    "logical": ",NA,001,Größe\nNA,FALSE,TRUE,FALSE\n001,False,False,False\nGröße,True,True,False\n",
    "spreadsheet": "\ufeffModel;;;\r\n;;;\r\n;NA;001;Größe\r\nNA;;1;\r\n001;;;\r\nGröße;1;1;\r\n",
    "NA on the diagonal": ",NA,001,Größe\nNA,NA,1,0\n001,0,NA,0\nGröße,1,1,NA\n",
}


@pytest.mark.parametrize("variant", MATRICES)
def test_a_matrix_reads_as_the_clean_one(variant):
    expected = fs.Graph([("NA", "001"), ("Größe", "NA"), ("Größe", "001")])
    assert fs.parse(MATRICES[variant]) == expected


@pytest.mark.parametrize(
    "text",
    [
        "0 1 0\n0 0 1\n0 0 0\n",
        "0.0e+00 1.0e+00 0.0e+00\n0.0e+00 0.0e+00 1.0e+00\n0.0e+00 0.0e+00 0.0e+00\n",
        "0,1,2\n0,1,0\n0,0,1\n0,0,0\n",
        ",0,1,2\n0,0,1,0\n1,0,0,1\n2,0,0,0\n",
    ],
)
def test_a_matrix_with_numbers_for_names(text):
    assert fs.parse(text) == fs.Graph([("0", "1"), ("1", "2")])


def test_tables_that_could_pass_for_the_other_format():
    assert fs.parse("a,b\n0,1\n0,0\n") == fs.Graph([("a", "b")])
    assert fs.parse("0,1\n1,2\n") == fs.Graph([("0", "1"), ("1", "2")])
    assert fs.parse("from,to\n0,1\n2,0\n") == fs.Graph([("0", "1"), ("2", "0")])
    assert fs.parse("from,to,type\na,b,->\nc,,\nd,,\n") == fs.Graph([("a", "b")], ["c", "d"])
    assert fs.parse(",from,to\nfrom,0,1\nto,0,0\n") == fs.Graph([("from", "to")])
    assert fs.parse("cause,effect,z\n0,1,0\n0,0,1\n0,0,0\n").nodes == ("cause", "effect", "z")
    assert fs.parse(",from,to\n0,5,6\n1,6,7\n") == fs.Graph([("5", "6"), ("6", "7")])
    assert fs.parse(",0,1\n0,5,6\n1,6,7\n2,7,8\n").nodes == ("5", "6", "7", "8")
    assert fs.parse("from,to,w,p\n1,2,3,4\n").edges() == [("1", "->", "2")]


def test_row_names_win_over_the_column_names_that_r_mangles():
    text = '"","blood.pressure","X2nd"\n"blood pressure",0,1\n"2nd",0,0\n'
    assert fs.parse(text) == fs.Graph([("blood pressure", "2nd")])


def test_a_symmetric_pair_is_an_undirected_edge():
    assert fs.parse(",a,b\na,0,1\nb,1,0\n", kind="undirected").edges() == [("a", "--", "b")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b\na,0,1\nb,1,0\n", "`kind`"),
        (",a,b\na,0,-1\nb,1,0\n", "-1 one way and 1 the other"),
        (",a,b\na,0,2\nb,3,0\n", "codes for arrowheads"),
        (",a,b\na,1,1\nb,0,0\n", "cycle"),
        (",a,b\na,0,NA\nb,0,0\n", "line 2, column 3: 'NA' does not say"),
        (",a,b,c\na,0,#N/A,0\nb,0,0,1\nc,0,0,0\n", "line 2, column 3: '#N/A' does not say"),
        ("0,#DIV/0!,0\n0,0,1\n0,0,0\n", "line 1, column 2: '#DIV/0!' does not say"),
        ("0,0,?,0\n0,0,1,0\n0,0,0,1\n0,0,0,0\n", r"line 1, column 3: '\?' does not say"),
        ("a,b,c\n0,#DIV/0!,0\n0,0,1\n0,0,0\n", "line 2, column 2: '#DIV/0!' does not say"),
        ("node,a,b\na,0,#DIV/0!\nb,0,0\n", "line 2, column 3: '#DIV/0!' does not say"),
        ("node,a,b,c\na,0,inf,0\nb,0,0,1\nc,0,0,0\n", "line 2, column 3: 'inf' does not say"),
        ("a,b,c,d\n0,x,0,0\n0,0,1,0\n0,0,0,1\n0,0,0,0\n", "line 2, column 2: 'x' does not say"),
        (",a,b,c\na,0,1,0\nb,0,0,1\n", "square.*2 rows and 3 columns"),
        (",a,b,c\na,0,1,0\nb,0,0\nc,0,0,0\n", "line 3: 3 cells, where 4"),
        (",a,b,c\na,0,1,0\nb,0,0,1\nd,0,0,0\n", "line 4, column 1: the row 'd'"),
        (",a,a,c\na,0,1,0\na,0,0,1\nc,0,0,0\n", "line 1, column 3: each column needs a name"),
    ],
)
def test_an_unclear_matrix_is_refused(text, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.parse(text)


@pytest.mark.parametrize("quote", ["", '"'])
def test_long_tables_with_and_without_quotes(quote):
    edges = [(f"n{i}", f"n{i + 1}") for i in range(5000)]
    lines = [f"{quote}{u}{quote},{v}" for u, v in edges]
    lines[2000:2000] = ["", "# half way"]
    text = "\r\n".join(["title", "from,to", *lines])
    assert fs.parse(text) == fs.Graph(edges)
    # One cell too many and one too few must not make up for each other.
    with pytest.raises(fs.InvalidGraph, match="line 5005, column 3: 3 cells"):
        fs.parse(text + "\na,b,c\nd\n")


@pytest.mark.parametrize(
    ("text", "header", "cause"),
    [
        ("source,target,op\ny,x,~\nx,z,~~\n", None, "lavaan"),
        ("from,op,to\nf,=~,x\nf,=~,y\n", None, "lavaan"),
        ("lhs,op,rhs\ny,~,x\nx,~,z\n", True, "lavaan"),
        ("source,target,type\ny,x,~\nx,z,regression\n", None, "lavaan"),
        ("source,target,op\n" + "a,b,\n" * 200 + "y,x,~\n", None, "line 202.*lavaan"),
        ("source,target,endpoint1,endpoint2\nx,y,ARROW,ARROW\n", None, "'endpoint1' is 'ARROW'"),
        ("source,target,Mark_From,Mark_To\nx,y,tail,tail\n", None, "'mark_to' is 'tail'"),
        ("from,to,from_end,to_end\nx,y,o,>\n", None, "two ends"),
        ("node1,endpoint1,node2,endpoint2\nx,CIRCLE,y,ARROW\n", True, "two ends"),
    ],
)
def test_columns_that_would_change_the_arrows_are_refused(text, header, cause):
    with pytest.raises(fs.InvalidGraph, match=cause):
        fs.parse(text, header=header)


@pytest.mark.parametrize(
    "text",
    [
        "source,target,endpoint1,endpoint2\nx,y,TAIL,ARROW\n",
        "source,target,op\nx,y,add\n",
        "endpoint1,endpoint2\nx,y\n",
    ],
)
def test_such_columns_may_also_leave_plain_arrows(text):
    assert fs.parse(text, header=True).edges() == [("x", "->", "y")]


@pytest.mark.parametrize("role", ["Latent Variable", "latent_var", "UnobservedConfounder"])
def test_a_role_may_have_a_noun(role):
    text = f'digraph {{ U [type="{role}"]; X [type="Measured Variable"]; U -> X }}'
    assert fs.parse(text).latent == {"U"}
    assert fs.parse(f"name,to,node_type\nU,X,{role}\n").latent == {"U"}
    with pytest.raises(fs.InvalidGraph, match="node_type"):
        fs.parse(f"name,to,type\nU,X,{role}\n")
