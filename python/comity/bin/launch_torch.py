"""Replaces this process with comity-torch, on the LibTorch of the installed torch package."""

import importlib.metadata
import os
import signal
import sys
from pathlib import Path

DIRECTORY = Path(__file__).parent


def find_libtorch_directory() -> Path:
    """Exits unless torch has the version that comity-torch was compiled against."""
    expected_version = (DIRECTORY / "torch-version.txt").read_text().strip()
    try:
        distribution = importlib.metadata.distribution("torch")
    except importlib.metadata.PackageNotFoundError:
        actual = "torch is not installed"
    else:
        if distribution.version.partition("+")[0] == expected_version:
            return Path(str(distribution.locate_file("torch/lib")))
        actual = f"torch {distribution.version} is installed"
    sys.exit(
        f"error: This command requires torch {expected_version}, and {actual}. "
        "Run pip install 'comity[train]'."
    )


def main() -> None:
    search_path = [str(find_libtorch_directory()), os.environ.get("LD_LIBRARY_PATH", "")]
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, search_path))
    for signal_number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(signal_number, signal.SIG_DFL)
    os.execv(DIRECTORY / "comity-torch", ["comity", *sys.argv[1:]])


if __name__ == "__main__":
    main()
