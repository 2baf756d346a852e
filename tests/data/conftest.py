import pytest


@pytest.fixture
def smooth_learner(monkeypatch):
    """The default learner with lines and splines alone, which takes a fifth of the time.

    It is for tests that need many runs, in worlds without thresholds or products.
    """
    monkeypatch.setattr("fastsep.data.learning.stacking._MAX_SELECTED", 0)
    monkeypatch.setattr("fastsep.data.learning.learner.with_trees", lambda base, *_: base)
