"""Sharing a large ingest or refresh among the processes that work on one cluster."""
