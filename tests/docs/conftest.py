import shutil

import pytest

from tests.docs.examples import run


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    run("overheard demo", folder).check_returncode()
    return folder


@pytest.fixture
def folder(demo, tmp_path, monkeypatch):
    shutil.copytree(demo, tmp_path, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
