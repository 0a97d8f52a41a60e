"""Which artists a post is about: frames in, frames out.

1. ``counts``: what some posts show of each word and name. Counts add up, in any order.
2. ``table``: from the summed counts and the ``known`` names, whose each name is (``grouping``), the
   ``phrases`` to look for, and the collection's ``evidence`` on each.
3. ``attribution``: each use of such a phrase in a post (``uses``) is scored (``decision``).
"""

from pathlib import Path

WEIGHTS = Path(__file__).parent / "shipped" / "decision.npz"
