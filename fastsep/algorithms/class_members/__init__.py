"""The DAGs that a CPDAG or an MPDAG stands for: their number, their list and their parent sets."""
