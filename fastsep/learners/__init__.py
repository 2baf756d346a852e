"""For structure learners: a perfect independence test, and a report on what they learned."""
