import pytest

import overheard


@pytest.fixture(scope="session")
def ingested(tmp_path_factory):
    """Makes embedded collections, for behaviour that no engine has a part in."""

    def make(*posts, **more):
        collection = overheard.open(tmp_path_factory.mktemp("collection"))
        collection.ingest(*posts, **more)
        return collection

    return make
