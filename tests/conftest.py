import gc
import json
import os
import pkgutil
import shlex
from contextlib import suppress
from functools import cache, wraps
from importlib import import_module
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

# The tests' matrices are small, and the workers already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before xdist reads the marks
def pytest_collection_modifyitems(config, items):
    """Keep each file's tests on one worker, and all of Spark's, so that fixtures start once."""
    if hasattr(config, "workerinput"):
        for item in items:
            group = "spark" if "spark" in item.fixturenames else item.path.stem
            item.add_marker(pytest.mark.xdist_group(group))


def pytest_collection_finish(session):
    # Hypothesis also draws constants from those of the project's modules that are loaded. With all
    # of them loaded, a test gets the same examples whichever other tests run.
    if any(item.get_closest_marker("hypothesis") for item in session.items):
        for package in map(import_module, ("hitmiss", "benchmarks", "scripts")):
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                if not module.name.endswith("__main__"):
                    with suppress(ModuleNotFoundError):  # it needs an extra
                        import_module(module.name)
    gc.freeze()  # or every full collection would visit all the libraries and tests


@pytest.fixture(scope="session")
def require():
    """Skip a test whose program is not installed; where everything should be, fail it."""

    def check(present, missing):
        if not present:
            strict = os.environ.get("HITMISS_REQUIRE_ALL") == "1"
            (pytest.fail if strict else pytest.skip)(missing)

    return check


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder. Gives its status, output and errors."""
    from hitmiss.cli import main

    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr("sys.argv", ["hitmiss", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code or 0, out=out, err=" ".join(err.split()))

    return run


@cache
def _validator(kind):
    from jsonschema_rs import validator_for

    from scripts.site.fields import results
    from scripts.site.schema import schema

    # A result that a test has declared for itself is in no schema.
    return validator_for(schema(kind) if kind in results() else {})


def _schema_fault(kind, data):
    """What is wrong with a result's data, if anything."""
    with suppress(ValueError):  # the validator takes no NumPy number
        if _validator(kind).is_valid(data):
            return None
    written = json.loads(json.dumps(data), parse_constant=lambda _: None)
    for error in _validator(kind).iter_errors(written):
        return f"{kind.__name__} at {error.instance_path}: {error.message[:300]}"
    return None


@pytest.fixture(scope="session")
def schema_faults():
    """Every result that is serialised in this process is checked against the JSON Schema."""
    from hitmiss.results.base import Result

    faults, unchecked = [], Result.to_dict

    @wraps(unchecked)
    def to_dict(result):
        data = unchecked(result)
        if fault := _schema_fault(type(result), data):
            faults.append(fault)  # the command line would catch an exception
        return data

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Result, "to_dict", to_dict)
        yield faults


@pytest.fixture(autouse=True)
def _results_fit_the_schema(schema_faults):
    yield
    faults = sorted(set(schema_faults))
    schema_faults.clear()
    assert not faults, "\n".join(faults)
