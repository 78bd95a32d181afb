"""The `comity` command, which replaces this process with the bundled executable."""

import os
import signal
import sys

from ._process import PROGRAM, make_environment


def main() -> None:
    # Python ignores these signals, and an ignored signal stays ignored after exec.
    for signal_number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(signal_number, signal.SIG_DFL)
    os.execve(PROGRAM, ["comity", *sys.argv[1:]], make_environment())


if __name__ == "__main__":
    main()
