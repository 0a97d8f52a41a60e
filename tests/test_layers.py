"""Imports point against the flow of data, and never in a circle."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import overheard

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
    {"reports"},
    {"eval", "export"},
    {"collection", ""},
    {"web"},
    {"cli", "__main__"},
]


def imports():
    """For each module, the package's modules that it names anywhere."""
    root = Path(overheard.__file__).parent
    files = {
        ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in root.rglob("*.py")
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
