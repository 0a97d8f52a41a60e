"""What the models find in posts: stored beside them, and kept current as things change."""
