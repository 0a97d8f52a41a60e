"""The only place that knows what a word is."""
