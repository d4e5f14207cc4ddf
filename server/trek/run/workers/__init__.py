"""Worker processes, on this machine or under Dask."""
