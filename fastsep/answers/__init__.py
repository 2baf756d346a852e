"""What queries answer with: the rows of a batch, formulas and distances."""
