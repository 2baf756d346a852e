"""Small questions with known answers. `tests.corpus.check_fact` asks them.

In a list of sets, `[]` means that none exists, and `[set()]` that the empty set works.
"""

from typing import NamedTuple

import fastsep as fs


class Fact(NamedTuple):
    title: str
    graph: str
    query: str
    arguments: tuple
    expected: object
    latent: tuple = ()

    def __str__(self):
        return f"{self.title}: {self.query}"


def about(title, graph, *questions, latent=()):
    """A fact for each (query, *arguments, expected) about one graph."""
    return [Fact(title, graph, q[0], q[1:-1], q[-1], latent) for q in questions]


# Mistakes that causal tools have made.
PITFALLS = [
    *about(
        "no set is not the empty set",
        "x->m<-y",
        ("minimal_separators", "x", "m", []),
        ("minimal_separators", "x", "y", [set()]),
        ("find_separator", "x", "m", None),
        ("find_separator", "x", "y", set()),
    ),
    *about("overlapping sets", "x->m->y", ("is_separated", "x", "y", "x", fs.InvalidQuery)),
    *about(
        "minimal is not smallest",
        "a->x, a->b->x, b<-c->y",
        ("minimal_separators", "x", "y", [{"c"}, {"a", "b"}]),
        ("is_minimal_separator", "x", "y", {"a", "b"}, True),
    ),
    *about("a mediator", "x->m->y", ("is_adjustment_set", "x", "y", "m", False)),
    *about("a common effect", "x->y, x->c<-y", ("is_adjustment_set", "x", "y", "c", False)),
    *about(
        "a confounded mediator",
        "x<-c->m, x->m->y, x->y",
        ("adjustment_sets", "x", "y", [{"c"}]),
        ("find_adjustment_set", "x", "y", {"c"}),
    ),
    *about("names stay whole", "n1<-n0->n2, n1->n2", ("adjustment_sets", "n1", "n2", [{"n0"}])),
    *about(
        "only minimal statements",
        "a->b->c->d",
        (
            "implied_independencies",
            [("a", "c", {"b"}), ("a", "d", {"b"}), ("a", "d", {"c"}), ("b", "d", {"c"})],
        ),
    ),
    *about(
        "a confounder that is also a collider",
        "x<-c->y, x<->c<->y, x->y",
        ("adjustment_sets", "x", "y", []),
        ("is_adjustment_set", "x", "y", "c", False),
    ),
    *about("a parent and a spouse", "x->m->y, m<->y", ("is_separated", "x", "y", "m", False)),
    *about(
        "only bidirected edges",
        "x<->m<->y",
        ("is_separated", "x", "y", True),
        ("is_separated", "x", "y", "m", False),
    ),
    *about("the search ends", "a->x->c<-a, y->d", ("is_separated", "x", "y", "c", True)),
    *about(
        "a cycle",
        "x->m->y, x<-a->y, x->b->a, a<-c->y",
        ("adjustment_sets", "x", "y", fs.InvalidGraph),
    ),
    *about(
        "true statements outside the basis",
        "x<-a->c<-b->y, c->d",
        ("is_separated", "x", "y", "b", True),
        ("is_separated", "x", "b", {"a", "c"}, True),
        ("minimal_separators", "x", "y", [set()]),
    ),
    *about(
        "an instrument has more than one conditioning set",
        "y<-u->w->i->x->y",
        ("is_instrument", "x", "y", "i", "u", True),
        ("is_instrument", "x", "y", "i", "w", True),
        ("is_instrument", "x", "y", "w", "u", True),
    ),
    *about(
        "a front door of two nodes",
        "x<-u->y, x->a->y, x->b->y",
        ("is_frontdoor_set", "x", "y", "a", False),
        ("is_frontdoor_set", "x", "y", {"a", "b"}, True),
        ("find_frontdoor_set", "x", "y", {"a", "b"}),
        latent=("u",),
    ),
    *about(
        "the back door is not complete",
        "d<-x->y",
        ("is_adjustment_set", "x", "y", "d", True),
        ("is_backdoor_set", "x", "y", "d", False),
    ),
    *about(
        "latent nodes are not offered",
        "x<-u->w, x->m<-w, m->y",
        ("adjustment_sets", "x", "y", [{"w"}]),
        ("is_adjustment_set", "x", "y", "u", False),
        latent=("u",),
    ),
    *about(
        "only causal edges leave the back-door graph",
        "y<-x->c<-u->y",
        ("is_adjustment_set", "x", "y", "c", False),
    ),
    *about(
        "two exposures with no back-door set",
        "x1->a->b->x2, y->b",
        ("adjustment_sets", {"x1", "x2"}, "y", [{"a", "b"}]),
        ("is_backdoor_set", {"x1", "x2"}, "y", {"a", "b"}, False),
    ),
]

# From S. Lauritzen, Causal Inference from Graphical Models II (2013), and M. Lisi, Introduction
# to causal reasoning with graphical models.
WORKED_EXAMPLES = [
    *about(
        "seven nodes",
        "2<-1->3, 2->4, 2->5<-3, 3->6<-5, 4->7<-5, 6->7",
        ("is_separated", "4", "6", {"3", "5"}, True),
        ("is_separated", "4", "6", "5", False),
        ("ancestors", {"3", "4", "5", "6"}, set("123456")),
        ("moralize", {"3", "4", "5", "6"}, ["12", "13", "23", "24", "25", "35", "36", "56"]),
    ),
    *about(
        "ten statements",
        "X->W->Y, Z2->Y<-Z3, Z1->X<-Z3, Z1->Z3<-Z2",
        (
            "implied_independencies",
            [
                ("W", "Z1", {"X"}),
                ("W", "Z2", {"X"}),
                ("W", "Z2", {"Z1", "Z3"}),
                ("W", "Z3", {"X"}),
                ("X", "Y", {"W", "Z2", "Z3"}),
                ("X", "Y", {"W", "Z1", "Z3"}),
                ("X", "Z2", {"Z1", "Z3"}),
                ("Y", "Z1", {"X", "Z2", "Z3"}),
                ("Y", "Z1", {"W", "Z2", "Z3"}),
                ("Z1", "Z2", set()),
            ],
        ),
    ),
    *about(
        "a collider and its child",
        "Z->W<-X->Y, W->U",
        ("is_separated", "Z", "Y", True),
        ("is_separated", "Z", "Y", {"W", "X"}, True),
        ("is_separated", "Z", "Y", {"W", "X", "U"}, True),
        ("is_separated", "Z", "Y", "W", False),
        ("is_separated", "Z", "Y", "U", False),
    ),
    *about(
        "two ways to adjust",
        "U<-A->C, U->X, U->B<-C, X->Y<-C",
        ("adjustment_sets", "X", "Y", [{"A"}, {"C"}]),
        latent=("U",),
    ),
    *about(
        "a hidden confounder",
        "t<-u->r, F->t->r",
        ("is_separated", "F", "r", "t", False),
        ("find_adjustment_set", "t", "r", None),
        latent=("u",),
    ),
    *about(
        "a hidden confounder behind a measured node",
        "t<-c<-u->r, t->r",
        ("adjustment_sets", "t", "r", [{"c"}]),
        latent=("u",),
    ),
    *about(
        "a front door",
        "t->c->r, t<->r",
        ("adjustment_sets", "t", "r", []),
        ("find_frontdoor_set", "t", "r", {"c"}),
    ),
    *about(
        "an instrument",
        "i->t->r, t<->r",
        ("adjustment_sets", "i", "r", [set()]),
        ("is_instrument", "t", "r", "i", True),
        ("adjustment_sets", "t", "r", []),
    ),
    *about(
        "two treatments in turn",
        "a->l->b->r, a->b, a->r<-l",
        ("adjustment_sets", {"a", "b"}, "r", []),
        ("find_sequential_backdoor", ["a", "b"], "r", ("a", "l", "b")),
    ),
]
