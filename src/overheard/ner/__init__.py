"""Contributors and Works in posts, their formal names, and the plays that posts are about."""
