"""Queries, weighting, similarity, tags and trends."""
