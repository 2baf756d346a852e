"""Batches and listings on a Dask cluster. Dask schedules the tasks, and retries lost ones."""
