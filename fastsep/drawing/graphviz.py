"""The Graphviz that pygraphviz's wheels hold.

Graphviz cannot be interrupted and is not safe on threads, so callers give it a process of its own.
As a script, this file works like `dot -TFORMAT`, and imports nothing of fastsep.
"""

import sys


def rendered(source: str, format: str) -> bytes:
    """DOT source, laid out and written in one of Graphviz's formats."""
    import pygraphviz

    # `AGraph(string=source)` would take a node named "charset=latin1" for the source's encoding.
    graph = pygraphviz.AGraph().from_string(source)
    return bytes(graph.draw(format=format, prog="dot"))


if __name__ == "__main__":
    format = sys.argv[1].removeprefix("-T")
    sys.stdout.buffer.write(rendered(sys.stdin.buffer.read().decode(), format))
