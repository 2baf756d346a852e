"""The queries as plain linear-time searches, for graphs too large for `tests.reference`.

One walk over (node, arrived by an arrowhead) states does all of it. It shares no code with the
product, and is itself checked against brute force.
"""

from itertools import product

NONE = frozenset()


class Model:
    def __init__(self, nodes, directed, bidirected, latent):
        self.nodes, self.latent = frozenset(nodes), frozenset(latent)
        self.parents, self.children, self.spouses = ({v: [] for v in nodes} for _ in range(3))
        for u, v in directed:
            self.parents[v].append(u)
            self.children[u].append(v)
        for u, v in bidirected:
            self.spouses[u].append(v)
            self.spouses[v].append(u)

    def ancestors(self, x):
        return _closure(x, self.parents)

    def descendants(self, x):
        return _closure(x, self.children)

    def _walk(self, x, z, deleted=NONE, area=None):
        """The nodes met by open walks from x. Within an `area`, every collider is open."""
        seen = {(v, False) for v in x}
        stack = list(seen)
        while stack:
            v, by_head = stack.pop()
            moves = []
            if v not in z:
                moves += [(w, True) for w in self.children[v] if (v, w) not in deleted]
            if (area is not None or v in z) if by_head else v not in z:
                moves += [(w, False) for w in self.parents[v] if (w, v) not in deleted]
                moves += [(w, True) for w in self.spouses[v]]
            for move in moves:
                if move not in seen and (area is None or move[0] in area):
                    seen.add(move)
                    stack.append(move)
        return frozenset(v for v, _ in seen)

    def connected(self, x, given):
        return self._walk(x, given) - x - given

    def is_separated(self, x, y, given, deleted=NONE):
        return not self._walk(x, given, deleted) & y

    def _find(self, x, y, include, banned, deleted=NONE, method="minimal"):
        area = self.ancestors(x | y | include)
        z = area - x - y - banned - self.latent
        near_x = self._walk(x, z, deleted, area)
        if near_x & y or include & banned:
            return None
        if method == "canonical":
            return z
        z = z & near_x | include
        return z & self._walk(y, z, deleted, area) | include

    def find_separator(self, x, y, include, exclude):
        return self._find(x, y, include, exclude)

    def is_minimal_separator(self, x, y, z, include, exclude):
        return self._find(x, y, include, exclude | (self.nodes - z)) == z

    def _backdoor(self, x, y, effect):
        """The forbidden nodes, and the edges to delete."""
        if effect == "direct":
            return self.descendants(y), set(product(x, y))
        causal = self.descendants(x) & _closure(y, self.parents, avoid=x)
        return self.descendants(causal), set(product(x, causal))

    def is_adjustment_set(self, x, y, z, effect):
        forbidden, deleted = self._backdoor(x, y, effect)
        return not z & (forbidden | self.latent) and self.is_separated(x, y, z, deleted)

    def is_backdoor_set(self, x, y, z):
        return not z & (self.descendants(x) | self.latent) and all(
            self.is_separated({v}, y, z, set(product([v], self.children[v]))) for v in x
        )

    def find_adjustment_set(self, x, y, include, exclude, method, effect):
        forbidden, deleted = self._backdoor(x, y, effect)
        return self._find(x, y, include, exclude | forbidden, deleted, method)


def _closure(start, steps, avoid=NONE):
    reached, stack = set(start), list(start)
    while stack:
        for v in steps[stack.pop()]:
            if v not in reached and v not in avoid:
                reached.add(v)
                stack.append(v)
    return frozenset(reached)
