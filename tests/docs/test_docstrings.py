"""Whatever users call names its arguments and has an example, which gives what it shows."""

import doctest
import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import polars as pl
import pytest

import overheard

FUNCTIONS = """
open exists progress.reporting_to web.create_app
ner.entities.find_entities ner.taggers.load_tagger ner.taggers.train_tagger
ner.opinion.find_opinions ner.opinion.train_opinions
sources.labelled.read_labelled sources.opinions.read_opinions
eval.entities.evaluate_entities eval.opinions.evaluate_opinions eval.report.Report.table
reports.station_report.StationReport.write
""".split()  # noqa: SIM905
METHODS = [f"Collection.{name}" for name in dir(overheard.Collection) if name[0] != "_"]

each_function = pytest.mark.parametrize("name", [*FUNCTIONS, *METHODS])


@each_function
def test_every_argument_is_named(name):
    function = resolve_name(f"overheard.{name}")
    arguments = inspect.signature(function).parameters.keys() - {"self"}
    named = re.findall(r"``(\w+)``|^ +(\w+): ", inspect.getdoc(function), re.MULTILINE)
    assert arguments - {"".join(each) for each in named} == set()


@each_function
@pytest.mark.usefixtures("folder")
def test_the_example_holds(name):
    function = resolve_name(f"overheard.{name}")
    with overheard.open("overheard-demo") as collection:
        names = {"overheard": overheard, "pl": pl, "Path": Path, "collection": collection}
        names = vars(inspect.getmodule(function)) | names
        test = doctest.DocTestParser().get_doctest(inspect.getdoc(function), names, name, None, 0)
        assert test.examples
        assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed == 0
