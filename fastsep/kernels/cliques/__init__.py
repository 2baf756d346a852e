"""The clique trees behind counting and sampling the DAGs of a class.

`algorithms/class_members/counting.py` has the method, and defines the terms.
"""
