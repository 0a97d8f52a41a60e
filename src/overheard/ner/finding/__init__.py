"""Which artists a post is about: frames in, frames out.

1. ``spans``: the tagger and the topic model read each text, once.
2. ``forms``: their names, and those that the user has given, become phrases to look for.
3. ``uses``: every use of such a phrase is described, and the descriptions add up to evidence.
4. ``grouping``: the spellings and short names of one artist are put together.
5. ``decision``: a fitted model scores each use, given the evidence of the whole collection.

``ties`` says which names bear on which, so that a small change need not group them all again.
"""

#: A digest of the weights that these steps use. When it changes, collections find artists anew.
MODEL_VERSION = "6ed80b8ff2b6"
