"""The parts of `check_model`: the statements, the tests of one statement, and the report."""
