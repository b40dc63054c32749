"""The pins of constraints.txt and the lower bounds of pyproject.toml are true."""

import json
import subprocess
import sys
import tomllib
from importlib.metadata import distributions

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tests.installs import Installation
from tests.stack import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
CONSTRAINTS = ROOT / "constraints.txt"
PINNED = {canonicalize_name(Requirement(pin).name) for pin in CONSTRAINTS.read_text().splitlines()}
EXTRAS = PROJECT["optional-dependencies"]
FOR_USERS = [
    *PROJECT["dependencies"],
    *(line for extra, lines in EXTRAS.items() if extra != "dev" for line in lines),
]
# The first release of each, since a package may refuse the early ones: Debian 12 has 3.11.2.
PYTHONS = [
    f"{classifier.rpartition(' ')[2]}.0"
    for classifier in PROJECT["classifiers"]
    if classifier.startswith("Programming Language :: Python :: 3.")
]
TEST_TOOLS = (
    "fakeredis",
    "hypothesis",
    "jsonschema-rs",
    "openpyxl",
    "pytest",
    "pytest-xdist",
    "pyyaml",
)
# Their tools set bounds of their own on our dependencies.
NEED_OTHER_TOOLS = ("tests/api/test_openapi.py", "tests/api/test_generated_client.py")


def oldest(line):
    """A lower bound must name a real release: `>=25` fails here if the first was 25.1."""
    requirement = Requirement(line)
    bounds = [clause.version for clause in requirement.specifier if clause.operator == ">="]
    assert len(bounds) == 1, f"{line} needs one lower bound"
    requirement.specifier = SpecifierSet(f"=={bounds[0]}")
    return str(requirement)


def test_every_dependency_has_a_lower_bound_and_a_pin():
    assert {canonicalize_name(Requirement(oldest(line)).name) for line in FOR_USERS} <= PINNED


def test_every_pinned_package_that_is_installed_here_accepts_every_python_that_we_claim():
    assert f"{PROJECT['requires-python']}.0" == f">={PYTHONS[0]}"
    unsuitable = [
        (package.name, package.version, python)
        for package in distributions()
        for python in PYTHONS
        if canonicalize_name(package.name) in PINNED
        and python not in SpecifierSet(package.metadata.get("Requires-Python", ""))
    ]
    assert unsuitable == []


@pytest.mark.install
@pytest.mark.parametrize("python", PYTHONS)
def test_all_that_a_user_installs_is_pinned_and_has_a_wheel_for(python, tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--dry-run", "--quiet", "--report", "-"]
    target = ["--python-version", python, "--only-binary", ":all:", "--target", tmp_path]
    report = json.loads(subprocess.check_output([*pip, *target, "-c", CONSTRAINTS, *FOR_USERS]))
    assert {canonicalize_name(each["metadata"]["name"]) for each in report["install"]} <= PINNED


@pytest.mark.install
def test_the_oldest_versions_that_we_allow_pass_the_tests(tmp_path):
    tools = [line for line in EXTRAS["dev"] if Requirement(line).name in TEST_TOOLS]
    copy = Installation(tmp_path / "venv").install(*map(oldest, FOR_USERS), *tools, ROOT)
    suites = [
        "tests/domain",
        "tests/contract",
        "tests/api",
        "tests/e2e/cli",
        "tests/e2e/test_up.py",
    ]
    options = ["-q", "--tb=short", "-p", "no:cacheprovider", "-n", "2", "--dist", "loadgroup"]
    options += [f"--ignore={file}" for file in NEED_OTHER_TOOLS]
    pytest_run = [copy.python, "-m", "pytest", *options, f"--basetemp={tmp_path / 't'}", *suites]
    ran = subprocess.run(pytest_run, cwd=ROOT, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout[-20_000:] + ran.stderr
