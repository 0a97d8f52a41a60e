"""The recipe for the reader's classifiers."""
