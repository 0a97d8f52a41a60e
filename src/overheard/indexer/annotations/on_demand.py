from overheard.indexer import annotated


def with_annotations(view, annotator, posts):
    return annotated.with_annotations(view, [annotator], posts)
