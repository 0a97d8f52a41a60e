from overheard.indexer import annotated


def annotated_posts(view, annotators, columns, where):
    return annotated.annotated_posts(view, columns, where)


def is_current(view, annotator):
    return annotated.is_current(view, [annotator])
