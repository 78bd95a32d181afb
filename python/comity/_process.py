"""Runs the bundled executable. Arrow and LibTorch are loaded only there, never into Python."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ._errors import Error, InputError
from ._reporting import Listener, ProgressOption

PROGRAM = Path(__file__).parent / "bin/comity"
INPUT_ERROR_STATUS = 2


@dataclass(frozen=True)
class CommandResult:
    status: int
    output: bytes
    error_message: str

    def raise_if_failed(self) -> None:
        if self.status == INPUT_ERROR_STATUS:
            raise InputError(self.error_message)
        if self.status < 0:
            raise Error(f"comity was ended by signal {-self.status}. {self.error_message}".strip())
        if self.status != 0:
            raise Error(self.error_message)


def make_environment() -> dict[str, str]:
    launcher = PROGRAM.with_name("launch-torch")
    return {"COMITY_TORCH_LAUNCHER": str(launcher), **os.environ, "COMITY_PYTHON": sys.executable}


def format_value(value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    return json.dumps(value, default=lambda element: element.tolist())  # For NumPy's types.


def format_options(options: Mapping[str, object]) -> list[str]:
    """Converts keywords to options. A list or a mapping repeats its option, and True is a flag."""
    arguments = []
    for name, value in options.items():
        option = "--" + name.replace("_", "-")
        if value is True:
            arguments.append(option)
        elif isinstance(value, Mapping):
            arguments += [f"{option}={key}={format_value(item)}" for key, item in value.items()]
        elif value is not None and value is not False:
            items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
            arguments += [f"{option}={text}" for text in map(format_value, items) if text]
    return arguments


def format_path(path: str | os.PathLike[str]) -> str:
    """Returns `path` as a positional argument, which must not resemble an option."""
    text = os.fspath(path)
    return f"./{text}" if text.startswith("-") else text


def dispatch_events(lines: Iterable[bytes], listener: Listener) -> str:
    """Passes the JSON Lines of `COMITY_EVENTS` to `listener`, and returns the error message."""
    errors = []
    for line in lines:
        if not line.startswith((b'{"time":', b'{"progress":')):
            errors.append(line.decode(errors="replace").strip().removeprefix("error: "))
            continue
        event = json.loads(line)
        if "progress" in event:
            listener.report_progress(**event["progress"])
        elif event["level"] == "info":
            listener.note(event["message"])
        elif event["level"] == "warning":
            listener.warn(event["message"])
        else:
            errors.append(event["message"])
    return "\n".join(errors).strip()


def run_command(arguments: list[str], progress: ProgressOption) -> CommandResult:
    """An exception in this process, such as `KeyboardInterrupt`, ends the child process."""
    with (
        Listener(progress) as listener,
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            [PROGRAM, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            env=make_environment() | {"COMITY_EVENTS": "1"},
        ) as process,
    ):
        try:
            error_message = dispatch_events(process.stderr or (), listener)
            process.wait()
        except BaseException:
            process.terminate()
            process.wait()
            raise
        output.seek(0)
        return CommandResult(process.returncode, output.read(), error_message)


def read_post_rows(path: os.PathLike[str], text_column: str | None) -> list[list[object]]:
    """Returns the id, text, language and community of each post of a file."""
    options = format_options({"text_column": text_column})
    result = run_command(["print-posts", format_path(path), *options], progress=False)
    result.raise_if_failed()
    return [json.loads(line) for line in result.output.splitlines()]
