"""Where a collection lives: a folder with Tantivy or Lucene indexes, or a cluster."""
