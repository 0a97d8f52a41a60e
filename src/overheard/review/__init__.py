"""Check what the models found: draw questions, take answers, and correct the counts by them."""
