"""Measures the container image's size, and its server's start-up, rates and memory by thread count.

It needs only Python, busybox, strip and a built program.
"""

import argparse
import asyncio
import os
import re
import signal
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import load_generator
from measure import load_hasoc_rows
from serving import WARM_UP_POSTS, compute_percentiles, find_free_port

ROOT = Path(__file__).resolve().parents[1]
MODEL_PATH = "usr/share/comity/moderation"
THROUGHPUT_POST_COUNT = 1000
LATENCY_SECONDS = 10


def count_megabytes(directory: Path) -> float:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file()) / 1e6


def read_memory_megabytes(process_id: int, field: str) -> float:
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) * 1024 / 1e6


def wait_for_reload(port: int) -> None:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with opener.open(f"http://127.0.0.1:{port}/metrics") as response:
            if re.search(rb"^comity_reloads_total\{.*\} 1$", response.read(), re.MULTILINE):
                return
        time.sleep(0.1)
    raise TimeoutError("The server did not reload its model within 60 seconds")


def measure_server(image: Path, posts: list[str], thread_count: int) -> dict[str, float]:
    """No post is sent twice, since the server caches scores."""
    port = find_free_port()
    command = [f"{image}/usr/bin/comity", "serve", f"{image}/{MODEL_PATH}", "--quiet"]
    options = [f"--port={port}", f"--threads={thread_count}"]
    start_time = time.perf_counter()
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE) as server:
        try:
            if not (server.stdout and server.stdout.readline()):
                raise RuntimeError("The server did not start")
            start_seconds = time.perf_counter() - start_time
            asyncio.run(load_generator.measure_throughput(port, WARM_UP_POSTS))
            rate = asyncio.run(
                load_generator.measure_throughput(port, posts[:THROUGHPUT_POST_COUNT])
            )
            later_posts = posts[THROUGHPUT_POST_COUNT:][: round(LATENCY_SECONDS * rate / 2)]
            p50, p99 = compute_percentiles(
                asyncio.run(load_generator.send_poisson_arrivals(port, later_posts, rate / 2))
            )
            resident_megabytes = read_memory_megabytes(server.pid, "VmRSS")
            server.send_signal(signal.SIGHUP)
            wait_for_reload(port)
            return {
                "Threads": thread_count,
                "Start-up, ms": 1000 * start_seconds,
                "Posts/s": rate,
                "p50 at half load, ms": p50,
                "p99 at half load, ms": p99,
                "Resident MB": resident_megabytes,
                "Peak MB with a reload": read_memory_megabytes(server.pid, "VmHWM"),
            }
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The directory that contains hasoc2019")
    parser.add_argument("--program", type=Path, default=ROOT / "build/comity")
    parser.add_argument(
        "--threads", type=int, nargs="+", default=sorted({1, len(os.sched_getaffinity(0))})
    )
    arguments = parser.parse_args()
    posts = [text for text, _ in load_hasoc_rows(arguments.data, ["en", "de", "hi"])]
    with tempfile.TemporaryDirectory() as temporary_directory:
        image = Path(temporary_directory, "image")
        subprocess.run([ROOT / "deploy/assemble-root", arguments.program, image], check=True)
        print(
            f"The image has {count_megabytes(image):.0f} MB, of which "
            f"{count_megabytes(image / MODEL_PATH):.0f} MB are the model.\n"
        )
        rows = [measure_server(image, posts, thread_count) for thread_count in arguments.threads]
    print("|", " | ".join(rows[0]), "|")
    print("|---" * len(rows[0]) + "|")
    for row in rows:
        print("|", " | ".join(f"{value:,.0f}" for value in row.values()), "|")


if __name__ == "__main__":
    main()
