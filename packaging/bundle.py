"""Copies the binaries, and the shared libraries that they need, into the Python package.

auditwheel cannot do this, since it never bundles the C++ runtime and GCC 16's is newer than those
of manylinux systems. The libraries go into two directories:

- module_libraries has those of the extension module, which shares its process with other packages.
  Their file names are unique, and their libstdc++ has renamed symbols.
- program_libraries has the rest of the executables' libraries, such as Arrow, under their own
  names. LibTorch thus uses the same libstdc++ as comity-torch.
"""

import json
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

GLIBC_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|resolv|util)|ld-linux.*)\.so\.\d+")
TORCH_LIBRARY = re.compile(r"lib(torch|torch_cpu|c10)\.so")
HEADER_ONLY_PACKAGES = {"cli11", "libboost-headers", "nlohmann_json", "tomlplusplus"}
CXX_RUNTIME, GCC_RUNTIME = "libstdc++.so.6", "libgcc_s.so.1"
# Exceptions cross between the module and nanobind's backend, so both use the system's runtime.
EXCEPTION_SYMBOL = re.compile(
    r"^__cxa_|^__gxx_personality|exception_ptr|^_ZSt\d+(uncaught_exceptions?|terminate)v"
    r"|current_exception"
)


def run_tool(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def get_unique_name(library_name: str) -> str:
    return "libcomity-" + library_name.removeprefix("lib")


@dataclass(frozen=True)
class Bundler:
    toolchain: Path
    """The prefix of the conda environment that the binaries were linked in."""

    def find_library(self, name: str) -> Path:
        # The environment's libgomp.so.1 is LLVM's OpenMP, which aborts if the process has another
        # copy of it or of Intel's. GNU's does not.
        file_name = "libgomp.so" if name == "libgomp.so.1" else name
        return (self.toolchain / "lib" / file_name).resolve(strict=True)

    def list_dependencies(self, binaries: list[Path]) -> set[str]:
        """Returns the direct and indirect ones, except those of glibc and LibTorch."""
        names: set[str] = set()
        pending = list(binaries)
        while pending:
            for name in run_tool("patchelf", "--print-needed", pending.pop()).split():
                is_external = GLIBC_LIBRARY.fullmatch(name) or TORCH_LIBRARY.fullmatch(name)
                if not is_external and name not in names:
                    names.add(name)
                    pending.append(self.find_library(name))
        return names

    def copy_binary(self, source: Path, target: Path, rpath: str, renamed: set[str]) -> None:
        """Strips it, and makes it depend on the unique names of the libraries in `renamed`."""
        target.parent.mkdir(parents=True, exist_ok=True)
        run_tool(self.find_tool("strip"), "--strip-unneeded", "-o", target, source)
        target.chmod(0o755)
        replacements = [
            argument
            for name in sorted(renamed)
            for argument in ("--replace-needed", name, get_unique_name(name))
        ]
        run_tool("patchelf", *replacements, target)
        # Unlike a RUNPATH, an RPATH has priority over LD_LIBRARY_PATH.
        run_tool("patchelf", "--force-rpath", "--set-rpath", rpath, target)

    def find_tool(self, name: str) -> Path:
        return next((self.toolchain / "bin").glob(f"*-conda-linux-gnu-{name}"))

    def rename_cxx_symbols(self, binaries: list[Path]) -> None:
        """Otherwise a libstdc++ that is already loaded would replace a part of the bundled one."""
        options = ["--dynamic", "--defined-only", "--without-symbol-versions"]
        table = run_tool(self.find_tool("nm"), *options, self.find_library(CXX_RUNTIME))
        names = {name for _, kind, name in map(str.split, table.splitlines()) if kind != "A"}
        with tempfile.NamedTemporaryFile("w") as mapping:
            for name in sorted(names):
                if not EXCEPTION_SYMBOL.search(name):
                    print(name, f"comity_{name}", file=mapping, flush=True)
            for binary in binaries:
                run_tool("patchelf", "--rename-dynamic-symbols", mapping.name, binary)

    def bundle_binaries(self, module: Path, programs: list[Path], package: Path) -> set[str]:
        """Returns the original names of the bundled libraries."""
        module_names = self.list_dependencies([module])
        program_names = self.list_dependencies(programs) - module_names | {CXX_RUNTIME}

        module_copy = package / module.name
        self.copy_binary(module, module_copy, "$ORIGIN/module_libraries", module_names)
        isolated_binaries = [module_copy]
        for name in sorted(module_names):
            target = package / "module_libraries" / get_unique_name(name)
            self.copy_binary(self.find_library(name), target, "$ORIGIN", module_names)
            run_tool("patchelf", "--set-soname", target.name, target)
            isolated_binaries.append(target)
        self.rename_cxx_symbols(isolated_binaries)

        rpath = "$ORIGIN/../program_libraries:$ORIGIN/../module_libraries"
        renamed = module_names - {CXX_RUNTIME}
        for name in sorted(program_names):
            target = package / "program_libraries" / name
            self.copy_binary(self.find_library(name), target, rpath, renamed)
        for program in programs:
            self.copy_binary(program, package / "bin" / program.name, rpath, renamed)

        # These come first in the search order, so a process has one unwinder and one exception
        # runtime. The bundled libgcc_s adds only the newer arithmetic functions.
        for binary in module_copy, *(package / "bin" / program.name for program in programs):
            run_tool("patchelf", "--add-needed", GCC_RUNTIME, binary)
        run_tool("patchelf", "--add-needed", CXX_RUNTIME, module_copy)
        return module_names | program_names

    def find_glibc_version(self, package: Path) -> int:
        """Returns the minor version of the oldest glibc 2 that the bundled binaries run on."""
        binaries = [*package.rglob("*.so*"), *package.glob("bin/comity*")]
        versions = run_tool(self.find_tool("objdump"), "--private-headers", *binaries)
        return max(map(int, re.findall(r"\bGLIBC_2\.(\d+)", versions)))

    def copy_licenses(self, library_names: set[str], directory: Path) -> None:
        """Lists the conda packages of the libraries, and copies their license files."""
        files = {self.find_library(name) for name in library_names}
        lines = []
        for record_file in sorted((self.toolchain / "conda-meta").glob("*.json")):
            record = json.loads(record_file.read_bytes())
            is_bundled = not files.isdisjoint(self.toolchain / file for file in record["files"])
            if not is_bundled and record["name"] not in HEADER_ONLY_PACKAGES:
                continue
            lines.append(f"{record['name']} {record['version']}: {record['license']}\n")
            licenses = Path(record["extracted_package_dir"], "info/licenses")
            if licenses.is_dir():  # The installer's cache may have been cleaned.
                shutil.copytree(licenses, directory / record["name"])
        (directory / "BUNDLED.txt").write_text("".join(lines))
