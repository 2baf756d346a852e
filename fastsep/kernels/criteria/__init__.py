"""The criteria beyond separation and adjustment, each as tables of rules for `search.py`."""
