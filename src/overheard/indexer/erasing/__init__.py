"""Taking posts out of a collection, and keeping them out."""
