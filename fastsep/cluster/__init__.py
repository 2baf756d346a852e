"""Batches and listings on a Dask cluster. Dask schedules the tasks, and retries lost ones."""

from fastsep.cluster.graph import ClusterGraph, distribute

__all__ = ["ClusterGraph", "distribute"]
