"""The recipe for the shipped taggers: ``python -m training``."""
