"""Field cases: kinds of fault that users have reported against other implementations.

Each runs in a process of its own, with a time limit, a memory cap, and an empty working and cache folder.

A docstring that starts with "Bad input" marks a case that is invalid on purpose. One that starts with "Beyond the
spec" marks behaviour that users rely on but that the specification leaves open. The rest is required behaviour.
"""

import pytest

from isolation import run_isolated


def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool:
    if reason := run_isolated(pyfuncitem.path, pyfuncitem.name):
        pytest.fail(reason, pytrace=False)
    return True
