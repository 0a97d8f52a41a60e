"""Imports point against the flow of data, and never in a circle."""

import ast
import re
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import overheard

ROOT = Path(overheard.__file__).parent
LAYERS = [
    {"_version", "errors", "progress", "records", "formatting", "messages", "hub", "threads"},
    {"text"},
    {"sources"},
    {"catalogue"},
    {"ner"},
    {"onair"},
    {"storage"},
    {"indexer"},
    {"search", "artists"},
    {"review"},
    {"reports"},
    {"eval", "export"},
    {"collection", ""},
    {"web"},
    {"cli", "__main__"},
]


def imports():
    """For each module, the package's modules that it names anywhere."""
    files = {
        ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in ROOT.rglob("*.py")
    }

    def named(path):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    module = f"{node.module}.{alias.name}"
                    yield module if module in files else node.module

    return {module: set(named(path)) & files.keys() for module, path in files.items()}


def layer(module):
    package = module.partition(".")[2].partition(".")[0]
    return next(height for height, packages in enumerate(LAYERS) if package in packages)


def test_no_module_imports_from_a_later_layer():
    pairs = [(module, used) for module, uses in imports().items() for used in uses]
    assert [(module, used) for module, used in pairs if layer(used) > layer(module)] == []


def test_imports_form_no_circle():
    graph = imports()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph) > 100


def test_every_dependency_is_imported():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    required = {re.split("[<>=]", each)[0] for each in project["project"]["dependencies"]}
    source = "\n".join(path.read_text("utf-8") for path in ROOT.rglob("*.py"))
    providers = packages_distributions()
    imported = {
        package.lower().replace("_", "-")
        for module in re.findall(r"^ *(?:from|import) (\w+)", source, re.MULTILINE)
        for package in providers.get(module, ())
    }
    assert required - imported == {"tzdata"}  # zoneinfo reads it
