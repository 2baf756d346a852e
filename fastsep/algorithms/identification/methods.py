"""The formula of the method that `choice.py` picks for an effect."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from fastsep.algorithms.identification import complete, pruning
from fastsep.algorithms.identification.algebra import Algebra, Product, divided, times
from fastsep.algorithms.identification.choice import Choice
from fastsep.algorithms.identification.complete import Stuck
from fastsep.algorithms.identification.merging import Merger
from fastsep.algorithms.identification.projection import Projection
from fastsep.answers import formula
from fastsep.answers.formula import Formula, Hedge
from fastsep.backend.job import Job
from fastsep.core.sets import NodeSets


class _Found(NamedTuple):
    expression: Product
    method: str
    covariates: Sequence[int] = ()


def identify(job: Job, as_good_as_set: Callable[[], set[int]]) -> Formula | Hedge:
    """The formula for P(y | do(x), given), or the proof that there is none.

    `as_good_as_set` finds the given nodes that rule 2 of do-calculus turns into interventions.
    Turning one changes nothing for the others.
    """
    names = job.graph.names
    x, y, given = (set(job.nodes(name).tolist()) for name in ("x", "y", "given"))
    writer = _Writer(job, x)
    algebra = writer.algebra
    found = writer.within_stratum(x, y, given) if given else None
    if found is None:
        more_x = as_good_as_set() if given else set()
        more_y = given - more_x
        joint = writer.effect(x | more_x, y | more_y)
        if isinstance(joint, Stuck):
            effect = algebra.named(x | more_x), algebra.named(y | more_y)
            return Hedge(*effect, names.at(joint.inner), names.at(joint.outer))
        found = joint
        if given:
            total = algebra.marginal(y, joint.expression) if more_y else {}
            found = _Found(divided(joint.expression, total), formula.ID)
    if found.method == formula.ID:
        found = found._replace(expression=Merger(job, algebra).merged(found.expression))
    tree = algebra.averaged(found.expression, algebra.free(found.expression) - x - y - given)
    covariates = tuple(names.nodes[v] for v in found.covariates)
    named = algebra.named
    return Formula(named(x), named(y), named(given), tree, found.method, covariates)


class _Writer:
    """Writes the formulas for effects of `x`."""

    def __init__(self, job: Job, x: set[int]) -> None:
        self._job = job
        self._dag = job.engine.prepare().snapshot
        self.algebra = Algebra(job.graph.names, x, self._dag.rank.data.__getitem__, job.control)

    def effect(self, x: set[int], y: set[int]) -> _Found | Stuck:
        """P(y | do(x))."""
        columns = {"x": NodeSets.from_rows([sorted(x)]), "y": NodeSets.from_rows([sorted(y)])}
        choice = Choice(self._job, columns, 1)
        choice.choose()
        method, nodes = formula.METHODS[choice.codes[0]], choice.sets().indices.tolist()
        match method:
            case formula.NO_CAUSAL_PATH:
                return _Found(self.algebra.probability(y), method)
            case formula.ADJUSTMENT:
                return _Found(self._adjustment(x, y, set(nodes), set()), method, nodes)
            case formula.FRONT_DOOR:
                return _Found(self._front_door(x, y, set(nodes)), method, nodes)
            case formula.G_FORMULA:
                return _Found(self._g_formula(x, y, choice.histories[0]), method, nodes)
        graph = Projection(self._dag, y, self._job.control)
        if method == formula.ID:
            graph.hide(pruning.needless_nodes(self._job, graph, x, y))
        product = complete.effect(graph, self.algebra, x, y)
        return product if isinstance(product, Stuck) else _Found(product, formula.ID)

    def within_stratum(self, x: set[int], y: set[int], given: set[int]) -> _Found | None:
        """P(y | do(x), given), if x has no effect or a set that it has no effect on adjusts."""
        ask = self._job.ask
        effects = set(ask("descendants", x=x).indices.tolist())
        affected, others = given & effects, given - effects
        if y.isdisjoint(effects) and not (affected and self._tells_of(affected, y, others, x)):
            return _Found(self.algebra.probability(y, others), formula.NO_CAUSAL_PATH)
        if affected:
            return None
        answers = ask("find_adjustment_set", x=x, y=y, include=given, exclude=effects)
        if not answers.found[0]:
            return None
        z = set(answers.sets.indices.tolist()) - given
        return _Found(self._adjustment(x, y, z, given), formula.ADJUSTMENT, sorted(z))

    def _tells_of(self, seen: set[int], y: set[int], given: set[int], do: set[int]) -> bool:
        """Whether y may depend on `seen`, with `given` known and `do` set."""
        return not self._job.ask("do_rule_applies", x=seen, y=y, given=given, do=do, rule="1")[0]

    def _adjustment(self, x: set[int], y: set[int], z: set[int], given: set[int]) -> Product:
        p = self.algebra.probability
        return self.algebra.sum(z, times(p(y, x | z | given), p(z, given)))

    def _front_door(self, x: set[int], y: set[int], z: set[int]) -> Product:
        p = self.algebra.probability
        onward = self.algebra.sum(x, times(p(y, x | z), p(x)))
        return self.algebra.sum(z, times(p(z, x), onward))

    def _g_formula(self, x: set[int], y: set[int], history: list[int]) -> Product:
        p, stages, start = self.algebra.probability, [], 0
        for i, v in enumerate(history):
            if v in x:
                if start < i:  # else the factor is 1, and copying the history would be quadratic
                    stages.append(p(history[start:i], history[:start]))
                start = i + 1
        return self.algebra.sum(set(history) - x, times(p(y, history), *stages))
