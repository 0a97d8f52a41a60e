"""Records, term sets and virtual documents, and the engines that hold them."""
