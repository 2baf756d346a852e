import pytest

from fastsep.data.learning import learner, stacking, terms


@pytest.fixture
def smooth_learner(monkeypatch):
    """The default learner with lines and a spline in each covariate alone, which is far quicker.

    It is for tests that need many runs, in worlds without thresholds or products.
    """
    monkeypatch.setattr(learner, "with_trees", lambda base, *_: base)
    monkeypatch.setattr(stacking, "_forward_selection", lambda gram, kept, offered: kept)
    monkeypatch.setattr(terms.FlexibleTerms, "_best_steps", lambda *_: [])
    for limit in ("_MAX_PRODUCTS", "_MAX_LINES_FOR_TRIPLES", "_SURFACE_CENTRES"):
        monkeypatch.setattr(terms, limit, 0)
