"""Add to the protos whatever the queries' records need and they lack: RPCs, messages and fields.

What is there already is left as it is, numbers and comments too, so released clients keep working.
A field that contradicts a record is an error. With --check, so is anything missing.
"""

import inspect
import re
import sys
import textwrap
import types
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fastsep
from fastsep.backend.query import QUERIES, ListingAnswer, Query
from fastsep.remote.codecs import NAMES, codec_of

FOLDER = Path(__file__).parent / "fastsep" / "v1"
INCONCLUSIVE = "True for a cyclic graph: a set that is not accepted or offered may still work."
_FIELD = re.compile(r"^ *(\w[\w<>, ]*) (\w+) = (\d+);", re.MULTILINE)

# A message's comment, and the type of each field by its name.
Message = tuple[str, dict[str, str]]


def request_of(query: Query[Any]) -> Message:
    fields = dict.fromkeys(("graph", "other") if query.other_graph else ("graph",), "GraphRef")
    if query.columns:
        fields |= {"batch": "Batch", **dict.fromkeys(query.columns, NAMES)}
    elif codec_of(query).has_nodes:
        fields["as_columns"] = "bool"
    fields |= dict.fromkeys(query.options, "string")
    fields |= dict.fromkeys(query.numbers, "optional uint64")
    if query.takes_costs:
        fields["costs"] = "map<string, double>"
    if query.is_listing:
        fields |= {"limit": "uint64", "resume_token": "string"}
    how = "or a batch" if query.has_rows else "or as a batch of one row"
    return f"One question by name, {how}." if query.columns else "Which graph to ask.", fields


def response_of(query: Query[Any]) -> Message:
    answer, fields = query.answer, codec_of(query).fields(query)
    if not isinstance(answer, ListingAnswer):
        return f"`{answer.field}`{', or `batch`' if query.has_rows else ''}.", fields
    columns = ", ".join(f"`{column}`" for column in answer.columns)
    items = {answer.field: f"repeated {_type_of(answer.item, alone=True)}"}
    return f"The next items: `{answer.field}`, or `batch` with {columns}.", fields | items


def _type_of(hint: Any, alone: bool = False) -> str:
    """The protobuf type for a field of an item, or with `alone` for the item itself."""
    if isinstance(hint, types.UnionType):
        return _type_of(typing.get_args(hint)[0])
    if hasattr(hint, "_fields"):
        return str(hint.__name__)
    return "NodeSet" if alone else NAMES if typing.get_origin(hint) else "string"


def messages_of(query: Query[Any]) -> Iterator[tuple[str, Message]]:
    yield f"{query.rpc}Request", request_of(query)
    if isinstance(query.answer, ListingAnswer) and hasattr(item := query.answer.item, "_fields"):
        fields = {name: _type_of(hint) for name, hint in typing.get_type_hints(item).items()}
        yield item.__name__, (_summary(item), fields)
    comment, fields = response_of(query)
    if query.scope.inconclusive:
        fields["inconclusive"] = "bool"
    yield f"{query.rpc}Response", (comment, fields)


def _summary(documented: object) -> str:
    return " ".join((inspect.getdoc(documented) or "").split("\n\n")[0].split())


def _comment(text: str, indent: str = "") -> str:
    lines = textwrap.wrap(text, 97 - len(indent))
    return "".join(f"{indent}// {line}\n" for line in lines)


def with_message(text: str, name: str, message: Message, notes: dict[str, str]) -> str:
    """The text of a file, with all of the message in it. A new field may get a note."""
    comment, fields = message
    if f"\nmessage {name} {{" not in text:
        text += f"\n{_comment(comment)}message {name} {{\n}}\n"
    start = text.index(f"\nmessage {name} {{")
    end = text.index("\n}", start)
    declared = {field: (type_, int(n)) for type_, field, n in _FIELD.findall(text[start:end])}
    added, number = "", max((n for _, n in declared.values()), default=0)
    for field, type_ in fields.items():
        if field not in declared:
            number += 1
            added += f"{_comment(notes.get(field, ''), '  ')}  {type_} {field} = {number};\n"
        elif declared[field][0] != type_:
            sys.exit(f"{name}.{field} is {declared[field][0]}, but its record needs {type_}")
    if name.endswith("Request") and (unread := declared.keys() - fields.keys()):
        sys.exit(f"{name} has {', '.join(sorted(unread))}, which its record lacks")
    return text[: end + 1] + added + text[end + 1 :]


def with_rpc(text: str, query: Query[Any]) -> str:
    """The text of service.proto, with the query's RPC in it."""
    stream = "stream " if codec_of(query).streams else ""
    line = f"  rpc {query.rpc}({query.rpc}Request) returns ({stream}{query.rpc}Response);\n"
    if line in text:
        return text
    end = text.index("\n}", text.index("\nservice ")) + 1
    return text[:end] + _comment(_summary(getattr(fastsep, query.name)), "  ") + line + text[end:]


def main() -> None:
    paths = FOLDER / "service.proto", FOLDER / "columns.proto"
    service, columns = before = [path.read_text(encoding="utf-8") for path in paths]
    for query in QUERIES.values():
        service = with_rpc(service, query)
        notes = {
            name: " or ".join(f'"{value}"' for value in option.values)
            + (f'. The default is "{option.default}".' if option.default else ". Required.")
            for name, option in query.options.items()
        }
        notes["inconclusive"] = INCONCLUSIVE
        for name, message in messages_of(query):
            service = with_message(service, name, message, notes)
        listed = query.answer.columns if isinstance(query.answer, ListingAnswer) else ()
        for name, names in (("Batch", query.columns), ("Answers", listed)):
            columns = with_message(columns, name, ("", dict.fromkeys(names, "Column")), {})
    if "--check" in sys.argv and [service, columns] != before:
        sys.exit("the protos lack something that a query's record needs: run make protos")
    for path, old, new in zip(paths, before, (service, columns), strict=True):
        if new != old:
            path.write_text(new, encoding="utf-8")


if __name__ == "__main__":
    main()
