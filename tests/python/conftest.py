"""Fixtures for the tests of the installed wheel."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import comity
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def posts_file():
    return ROOT / "examples/posts.csv"


@pytest.fixture
def frame(posts_file):
    return pd.read_csv(posts_file)


@pytest.fixture(scope="session")
def model_directory():
    """A model that combines tiny transformers and n-grams."""
    return ROOT / "tests/program/format-1/model"


@pytest.fixture(scope="session")
def classifier(model_directory):
    return comity.Classifier.load(model_directory)


@pytest.fixture(scope="session")
def program():
    """The command that the wheel installs."""
    return Path(sys.executable).with_name("comity")


@pytest.fixture(scope="session")
def run_program(program):
    """Runs a command, and returns its JSON Lines."""

    def run(*arguments):
        output = subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE).stdout
        return [json.loads(line) for line in output.splitlines()]

    return run


@pytest.fixture
def run_script(tmp_path, model_directory):
    """Runs Python code in a new process, whose argument is the model. Returns its output."""

    def run(code):
        (tmp_path / "script.py").write_text(code)
        command = [sys.executable, "-I", tmp_path / "script.py", model_directory]
        return subprocess.check_output(command, text=True, timeout=600)

    return run


@pytest.fixture(autouse=True, scope="session")
def _enable_sigint():
    """A shell's background jobs ignore SIGINT, and their child processes inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
