"""Makes the wheel from a finished build, and prints its path. packaging/build runs it."""

import argparse
import platform
import re
import shutil
import string
import sys
import tempfile
from pathlib import Path

from bundle import Bundler, run_tool

ROOT = Path(__file__).resolve().parents[1]
MAX_WHEEL_BYTES = 100_000_000  # PyPI's default limit.


def find_version(file_name: str, prefix: str) -> str:
    """Returns the version that follows `prefix` in a file of the checkout."""
    text = (ROOT / file_name).read_text()
    return str(re.findall(re.escape(prefix) + r"([\d.]+)", text)[0])


def write_metadata(directory: Path, version: str, torch_version: str, tag: str) -> None:
    metadata = string.Template((ROOT / "packaging/METADATA").read_text()).substitute(
        version=version,
        torch_version=torch_version,
        description=(ROOT / "docs/python.md").read_text(encoding="utf-8"),
    )
    (directory / "METADATA").write_text(metadata, encoding="utf-8")
    (directory / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: comity\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )
    (directory / "entry_points.txt").write_text(
        "[console_scripts]\ncomity = comity.__main__:main\n"
    )


def stage_files(build: Path, toolchain: Path, directory: Path) -> None:
    version = find_version("CMakeLists.txt", "project(comity VERSION ")
    torch_version = find_version("environment-torch.yml", "libtorch=")
    package = directory / "comity"
    shutil.copytree(ROOT / "python/comity", package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "bin/torch-version.txt").write_text(torch_version + "\n")

    bundler = Bundler(toolchain.resolve())
    programs = [build / "comity", build / "comity-torch"]
    library_names = bundler.bundle_binaries(build / "_native.abi3.so", programs, package)

    metadata_directory = directory / f"comity-{version}.dist-info"
    licenses = metadata_directory / "licenses"
    licenses.mkdir(parents=True)
    shutil.copy(ROOT / "LICENSE", licenses)
    bundler.copy_licenses(library_names, licenses)
    tag = f"cp311-abi3-manylinux_2_{bundler.find_glibc_version(package)}_{platform.machine()}"
    write_metadata(metadata_directory, version, torch_version, tag)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="has comity, comity-torch and _native.abi3.so")
    parser.add_argument("toolchain", type=Path, help="the build's conda environment")
    options = parser.parse_args()
    output_directory = options.build / "dist"
    output_directory.mkdir(exist_ok=True)
    for old_wheel in output_directory.glob("comity-*.whl"):
        old_wheel.unlink()
    with tempfile.TemporaryDirectory(dir=options.build) as temporary_directory:
        contents = Path(temporary_directory, "contents")
        stage_files(options.build, options.toolchain, contents)
        run_tool(sys.executable, "-Im", "wheel", "pack", contents, "-d", temporary_directory)
        wheel = next(Path(temporary_directory).glob("*.whl"))
        if (size := wheel.stat().st_size) > MAX_WHEEL_BYTES:
            sys.exit(f"The wheel has {size:,} bytes, and the limit is {MAX_WHEEL_BYTES:,}.")
        print(wheel.rename(output_directory / wheel.name))


if __name__ == "__main__":
    main()
