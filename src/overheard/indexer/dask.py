"""Where annotators run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from overheard.errors import InputError, UnavailableError
from overheard.indexer.term_sets import analysis_fingerprint
from overheard.threads import LOCAL, Workers

_CONNECT_SECONDS, _FIRST_WORKER_SECONDS = 10, 120


@contextmanager
def workers_at(scheduler: str | None) -> Iterator[Workers]:
    """Those of the Dask scheduler at this address or, with none, this machine's."""
    if scheduler is None:
        yield LOCAL
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UnavailableError(
            "--scheduler needs the dask extra. In a clone, run: pip install '.[dask]'"
        ) from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError:
        raise InputError("Give the scheduler's address as in tcp://host:8786.") from None
    except OSError:
        raise UnavailableError(
            "No Dask scheduler answers at that address. Check it, or leave out --scheduler."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
            versions = client.run(analysis_fingerprint, on_error="return").values()
            if any(version != analysis_fingerprint() for version in versions):
                raise UnavailableError(
                    "A Dask worker lacks this version of Overheard. Install it on every worker."
                )
            yield Workers(partial(client.get_executor, pure=False), sum(client.nthreads().values()))
        except (KilledWorker, TimeoutError) as error:
            raise UnavailableError(
                "The Dask cluster has no workers, or they keep dying. Check their logs and memory."
            ) from error
