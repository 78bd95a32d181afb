"""Runs clang-tidy on every compiled file, except those that passed before with the same inputs.

Parsing headers costs more than checking a file, so the files of a unity build target are checked as
one translation unit. They are concatenated, not included: some checks read only the main file.
"""

import argparse
import bisect
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# In a concatenation, one file's use of a name would mask another file's unused declaration.
PER_FILE_CHECKS = ("misc-unused-using-decls", "misc-unused-alias-decls")
# Clang cannot read GCC's precompiled header, which would also hide missing includes.
PRECOMPILED_HEADER = re.compile(r' -Winvalid-pch -include (?:"[^"]*"|\S+)')
# nanobind's CMake defines this package name, which clang-tidy takes for a subtraction.
NANOBIND_MACRO = "-DNB_BACKEND_PYPI=nanobind-backend"
USING_OR_ALIAS = re.compile(rb"\busing\s+(?!namespace\b)[^=;]*?(\w+);|\bnamespace\s+(\w+)\s*=")
COMMENT_OR_STRING = re.compile(rb'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)


@dataclass(frozen=True)
class TranslationUnit:
    """The input of one clang-tidy run."""

    compiler: str
    flags: tuple[str, ...]
    sources: tuple[Path, ...]
    checks: str = ""
    """Appended to the `Checks` of .clang-tidy."""

    def make_command(self, *arguments: str) -> list[str]:
        """Returns a compiler command whose quote-include path has the directories of `sources`."""
        directories = sorted({f"-iquote{source.parent}" for source in self.sources})
        return [self.compiler, *directories, *self.flags, *arguments]

    def read_sources(self) -> list[bytes]:
        return [source.read_bytes().removesuffix(b"\n") + b"\n" for source in self.sources]


def may_have_unused_declaration(source: bytes) -> bool:
    """Whether a using-declaration or an alias introduces a name that is never used unqualified."""
    code = COMMENT_OR_STRING.sub(b" ", source)
    names = {match[1] or match[2] for match in USING_OR_ALIAS.finditer(code)}
    remainder = USING_OR_ALIAS.sub(b" ", code)
    return not all(re.search(rb"(?<![\w.])(?<!::)%b\b" % name, remainder) for name in names)


def list_units(root: Path) -> Iterator[TranslationUnit]:
    targets: dict[tuple[Path, str, tuple[str, ...]], list[Path]] = {}
    for entry in json.loads((root / "build/compile_commands.json").read_bytes()):
        compiler, *arguments = shlex.split(PRECOMPILED_HEADER.sub("", entry["command"]))
        flags, file = tuple(arguments[: arguments.index("-o")]), Path(entry["file"])
        if file.parent.name != "Unity":
            yield TranslationUnit(compiler, flags, (file,))
            continue
        names = re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE)
        targets.setdefault((file.parent, compiler, flags), []).extend(root / x for x in names)

    for (_, compiler, flags), sources in targets.items():
        # In reverse of the build's order, so that no file relies on the includes of an earlier one.
        disabled = ",".join(f"-{check}" for check in PER_FILE_CHECKS)
        if NANOBIND_MACRO in flags:
            disabled += ",-bugprone-macro-parentheses"
        yield TranslationUnit(compiler, flags, tuple(reversed(sources)), disabled)
        for source in sources:
            if may_have_unused_declaration(source.read_bytes()):
                yield TranslationUnit(
                    compiler, flags, (source,), ",".join(("-*", *PER_FILE_CHECKS))
                )


def map_locations(output: str, concatenation: Path, unit: TranslationUnit) -> str:
    """Rewrites each `concatenation:LINE` in `output` to the source file and its own line."""
    line_counts = (text.count(b"\n") for text in unit.read_sources())
    offsets = list(itertools.accumulate(line_counts, initial=0))[:-1]

    def map_location(match: re.Match[str]) -> str:
        index = bisect.bisect_left(offsets, int(match[1])) - 1
        return f"{unit.sources[index]}:{int(match[1]) - offsets[index]}"

    return re.sub(rf"{re.escape(str(concatenation))}:(\d+)", map_location, output)


@dataclass(frozen=True)
class TidyRunner:
    root: Path
    clang_tidy: Path
    toolchain: Path
    cache_directory: Path

    def compute_fingerprint(self, unit: TranslationUnit) -> str:
        """Returns a hash of all inputs of the check, independent of the checkout's path."""
        # Comments and macro definitions are kept, since both can change the result.
        command = unit.make_command("-E", "-C", "-dD", "-xc++", "-")
        source = b"".join(unit.read_sources())
        result = subprocess.run(command, input=source, cwd=self.root, capture_output=True)
        settings = os.fsencode(" ".join([str(self.clang_tidy), unit.checks, *command]))
        config = (self.root / ".clang-tidy").read_bytes()
        text = settings + config + source + result.stdout + result.stderr
        return hashlib.sha256(text.replace(os.fsencode(self.root) + b"/", b"")).hexdigest()

    def run_clang_tidy(
        self, unit: TranslationUnit, directory: Path
    ) -> subprocess.CompletedProcess[str]:
        file = unit.sources[0]
        if len(unit.sources) > 1:
            file = directory / "concatenation.cpp"
            file.write_bytes(b"".join(unit.read_sources()))
        # The environment's g++ searches this directory by default, so compile commands omit it.
        arguments = unit.make_command(f"-isystem{self.toolchain}/include", str(file))
        entry = {"directory": str(self.root), "file": str(file), "arguments": arguments}
        (directory / "compile_commands.json").write_text(json.dumps([entry]))
        options = [f"-p={directory}", f"--config-file={self.root}/.clang-tidy", "--quiet"]
        command = [str(self.clang_tidy), *options, f"--checks={unit.checks}", str(file)]
        return subprocess.run(command, capture_output=True, text=True)

    def check_unit(self, unit: TranslationUnit) -> bool:
        marker = self.cache_directory / self.compute_fingerprint(unit)
        if marker.exists():
            return True
        with tempfile.TemporaryDirectory() as directory:
            result = self.run_clang_tidy(unit, Path(directory))
        if result.returncode != 0:
            concatenation = Path(directory, "concatenation.cpp")
            print(map_locations(result.stdout + result.stderr, concatenation, unit), flush=True)
            return False
        marker.touch()
        return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="a checkout whose build directory is configured")
    parser.add_argument("--clang-tidy", type=Path, required=True)
    parser.add_argument("--toolchain", type=Path, required=True, help="the build's environment")
    parser.add_argument("--passed", type=Path, required=True, help="where results are cached")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    options.passed.mkdir(parents=True, exist_ok=True)
    tidy = TidyRunner(options.root, options.clang_tidy, options.toolchain, options.passed)
    # Largest first, so that a long job does not start last.
    units = sorted(list_units(options.root), key=lambda unit: -len(unit.sources))
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(tidy.check_unit, units))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
