"""The command line, with small shares, that can be killed in the middle of one.

python -m tests.cluster.worker LAST_SHARE COMMAND ...
"""

import itertools
import os
import signal
import sys

from overheard.cli import main
from overheard.indexer import loads, spool
from overheard.indexer.workers import sliced
from overheard.storage.cluster import lease
from overheard.storage.cluster.crew import ClusterCrew


def use_small_shares(change):
    change(loads, "SHARE_BYTES", 30_000)
    change(sliced, "SLICE_POSTS", 300)
    change(spool, "_TEXT_AT_ONCE", 20_000)
    change(lease, "LEASE_SECONDS", 4.0)


def after_each_share(change, act):
    """Call ``act`` with the number of each share that this process does, before it is saved."""
    share, count = ClusterCrew.share, itertools.count(1)

    def watched(crew, job, step, shares, work, wait=True):
        def watched_work(number):
            result = work(number)
            if step.startswith("share"):
                act(next(count))
            return result

        return share(crew, job, step, shares, watched_work, wait)

    change(ClusterCrew, "share", watched)


if __name__ == "__main__":
    last = int(sys.argv.pop(1))
    use_small_shares(setattr)
    after_each_share(setattr, lambda done: done == last and os.kill(os.getpid(), signal.SIGKILL))
    main()
