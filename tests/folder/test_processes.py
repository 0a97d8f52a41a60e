"""Quick cases from the fault fuzzer, which kills, interrupts and starves real processes."""

import random
import signal

import pytest

from fuzz import faults

pytestmark = pytest.mark.parametrize("engine", ["tantivy", "lucene"], indirect=True)


@pytest.fixture(scope="module")
def forget(engine, tmp_path_factory):
    """The write with the most steps: it merges, commits, deletes and scrubs."""
    return faults.Trial(tmp_path_factory.mktemp("forget"), engine, "forget")


@pytest.mark.parametrize(
    ("number", "function", "state"),
    [
        (signal.SIGKILL, "Generation.seal", "before"),
        (signal.SIGKILL, "Generation.publish", "after"),
        (signal.SIGINT, "VectorWriter.commit", "before"),
    ],
)
def test_a_stopped_forget_is_all_or_nothing_and_a_rerun_erases(forget, number, function, state):
    line = next(line for line in forget.rehearsal[0].lines if line[0] == function)
    assert faults.stop(forget, faults.Fault(number, line=line)) == f"stopped, {state}"


def test_a_full_disk_is_one_line_and_loses_nothing(forget):
    assert faults.fill(forget, random.Random(0), most=60_000).startswith("refused")


def test_two_writers_and_a_reader(forget):
    assert faults.crowd(forget, random.Random(0), turns=2) == "consistent"


def test_damage_to_each_kind_of_file_changes_no_answer(forget):
    forget.reset()
    kinds = faults.kinds_of_file(forget.folder)
    assert len(kinds) > 3
    for kind in kinds:
        assert faults.damage(forget, random.Random(0), kind, "a flipped bit") == "mended"
