"""A module has an underscore exactly if no other package reads it."""

from importlib import import_module

import grimp
import pytest


def trespasses(importer, imported):
    """Say whether `imported` is private to a package that lacks `importer`."""
    parts, own = imported.split("."), importer.split(".")
    return any(
        part.startswith("_") and own[:depth] != parts[:depth]
        for depth, part in enumerate(parts)
    )


@pytest.mark.parametrize(
    ("importer", "imported", "forbidden"),
    [
        ("lab.report._audit", "lab.bounds._bound", True),
        ("lab.sgd", "lab.bounds._certificate.grid", True),
        ("lab.sgd", "lab.erm._newton", True),
        ("lab.bounds._erm", "lab.bounds._bound", False),
        ("lab.bounds._erm", "lab.common.checks", False),
        ("lab.report._audit", "lab.bounds.theorem", False),
    ],
)
def test_the_rule(importer, imported, forbidden):
    assert trespasses(importer, imported) == forbidden


def test_no_package_reaches_into_private_modules_of_another():
    graph = grimp.build_graph("stabilitylab", cache_dir=None)
    imports = [
        (importer, imported)
        for importer in graph.modules
        for imported in graph.find_modules_directly_imported_by(importer)
    ]
    assert len(imports) > 100
    assert [pair for pair in imports if trespasses(*pair)] == []


def test_a_module_that_only_its_own_package_uses_has_an_underscore():
    graph, shared = grimp.build_graph("stabilitylab", cache_dir=None), 0
    for room in graph.find_children("stabilitylab") - {"stabilitylab.course"}:
        public = getattr(import_module(room), "__all__", [])
        for module in graph.find_children(room):
            name = module.rpartition(".")[2]
            if not name.startswith("_") and name not in public:
                users = graph.find_modules_that_directly_import(module)
                assert any(not f"{user}.".startswith(f"{room}.") for user in users), (
                    module
                )
                shared += 1
    assert shared > 10
