"""The benchmarks and drills are too long to run here, but must keep up with the product's names."""

import pkgutil
from importlib import import_module

import pytest

import benchmarks
import drill

SCRIPTS = {"benchmarks.__main__", "benchmarks.peer_driver", "benchmarks.plot"}
MODULES = [
    each.name
    for package in (benchmarks, drill)
    for each in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    if each.name not in SCRIPTS
]
HELPERS = {"common", "datasets", "filling", "patroni", "proxy"}


@pytest.mark.parametrize("name", [e for e in MODULES if e.partition(".")[2] not in HELPERS])
def test_it_can_be_started(name):
    assert callable(import_module(name).main)
