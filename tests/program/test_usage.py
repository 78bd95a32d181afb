"""Help text, usage errors, and how `comity` hands training commands to `comity-torch`."""

import re
import shutil
import subprocess

import pytest
from program import EXAMPLES, PROGRAM, get_usage_error, run_comity

COMMANDS = [
    "train",
    "predict",
    "eval",
    "serve",
    "calibrate",
    "sample",
    "compress",
    "ensemble",
    "export",
    "inspect",
    "recipes",
    "tokenize",
    "augment",
]
TRAINING_COMMANDS = [
    ["train", "posts.csv", "-o", "a model"],
    ["compress", "model", "posts.csv", "-o", "fast"],
]
PARSER_SYNTAX = re.compile(r"\b(U?INT|FLOAT|TEXT|BOOLEAN|POSITIVE|REQUIRED)\b| in \[|:\{")


@pytest.fixture(scope="module")
def run_without_torch(tmp_path_factory):
    """Runs a copy of `comity` that has no `comity-torch` in its directory."""
    directory = tmp_path_factory.mktemp("bin")
    program = shutil.copy(PROGRAM, directory)

    def run(*arguments, status=0, env=None):
        result = subprocess.run(
            [program, *map(str, arguments)],
            capture_output=True,
            text=True,
            cwd=directory,
            env=env or {},
        )
        assert result.returncode == status, result.stderr
        return result

    return run


def test_these_tests_cover_every_command():
    listing = run_comity("--help").stdout.partition("COMMANDS:")[2]
    assert re.findall(r"^  (\w+) ", listing, re.MULTILINE) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_no_parser_types(run_without_torch, command):
    text = run_without_torch(command, "--help").stdout
    assert "--threads N" in text
    assert f"Example: comity {command}" in text
    assert not PARSER_SYNTAX.search(text)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("arguments", [["--bogus"], ["--bogus=1"], ["a", "--bogus", "b"]])
def test_an_unknown_option_is_reported_as_unknown(run_without_torch, command, arguments):
    message = run_without_torch(command, *arguments, status=2).stderr
    assert "Unknown option --bogus." in message
    assert f"comity {command} --help" in message


def test_an_unknown_command_is_reported_as_unknown():
    assert "Unknown command 'trian'" in get_usage_error("trian", "posts.csv")


def test_an_invalid_value_is_reported_with_its_option():
    message = get_usage_error("recipes", "--threads=0")
    assert "--threads: expected an integer from 1 to 1024, got '0'" in message
    message = get_usage_error("predict", "model", "--device=tpu")
    assert "--device: expected one of auto, cpu, cuda, got 'tpu'" in message


def test_inference_commands_run_without_comity_torch(run_without_torch, trained_model, tmp_path):
    model = [trained_model, "--device=cpu"]
    assert "ngram" in run_without_torch("recipes").stdout
    assert '"score"' in run_without_torch("predict", *model, "--text=hi").stdout
    assert '"tokens"' in run_without_torch("tokenize", trained_model, "--text=hi").stdout
    assert '"macro_f1"' in run_without_torch("eval", *model, EXAMPLES, "--json").stdout
    assert '"rows"' in run_without_torch("inspect", EXAMPLES, "--json").stdout
    run_without_torch("calibrate", *model, EXAMPLES, "--flag-share=0.2", "-o", tmp_path / "a")
    run_without_torch("ensemble", trained_model, tmp_path / "a", "-o", tmp_path / "b")
    assert (tmp_path / "b/comity.json").exists()


@pytest.mark.parametrize("arguments", TRAINING_COMMANDS)
def test_a_missing_comity_torch_is_reported(run_without_torch, arguments):
    message = run_without_torch(*arguments, status=1).stderr
    assert "comity-torch" in message
    assert "COMITY_WITH_TORCH=ON" in message


@pytest.mark.parametrize("arguments", TRAINING_COMMANDS)
def test_the_launcher_receives_the_same_arguments(run_without_torch, tmp_path, arguments):
    launcher = tmp_path / "launcher"
    launcher.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\nexit 7\n')
    launcher.chmod(0o755)
    result = run_without_torch(*arguments, status=7, env={"COMITY_TORCH_LAUNCHER": str(launcher)})
    assert result.stdout.splitlines() == arguments


def test_comity_loads_no_libtorch():
    libraries = subprocess.run(["ldd", PROGRAM], check=True, capture_output=True, text=True).stdout
    assert "libstdc++" in libraries
    assert not re.search(r"lib(torch|c10)", libraries)
