"""The speed matrix leaves nothing out."""

import inspect

import pytest

import hitmiss as hm
from benchmarks.matrix import formats
from hitmiss.cli.main import NAMES


def test_every_command_has_a_cell():
    commands = [*formats.COMMANDS, *formats.WITHOUT_FILES]
    assert {command.split()[0] for command in commands} == set(NAMES)


def test_every_public_function_has_a_cell():
    calls = pytest.importorskip("benchmarks.matrix.calls")
    functions = {name for name in hm.__all__ if inspect.isfunction(getattr(hm, name))}
    assert functions <= {job.name for job in calls.JOBS} | set(calls.WITHOUT_ROWS)
