"""Who plays a run's games: this process, worker processes, or a Dask cluster."""
