"""Mutants on a Dask cluster. Only `driver` and `remote` import `distributed`, and never in the daemon."""
