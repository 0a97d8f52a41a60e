"""Turn what listeners post about music into a searchable index."""
