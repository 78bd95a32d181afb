"""The package beside other libraries, threads, signals and processes."""

import signal
import socket
import subprocess
import threading
import time
import urllib.error
import urllib.request

import pytest


@pytest.mark.parametrize("modules", ["comity, torch, pyarrow", "torch, pyarrow, comity"])
def test_it_works_beside_torch_and_pyarrow(run_script, classifier, modules):
    output = run_script(f"""
import sys, {modules}
assert torch.ones(64, 64).mm(torch.ones(64, 64)).sum() == 64**3
thread_count = torch.get_num_threads()
posts = pyarrow.array([f"You idiot {{number}}" for number in range(300)])
print(comity.Classifier.load(sys.argv[1], threads=thread_count + 1).classify(posts)[0].score)
assert torch.get_num_threads() == thread_count
for call in lambda: comity.Classifier.load("./absent"), lambda: torch.ones(2).view(3):
    try:
        call()
    except (comity.InputError, RuntimeError) as error:
        print(type(error).__name__)
""")
    score, *errors = output.split()
    assert float(score) == pytest.approx(classifier.classify("You idiot 0").score, abs=1e-5)
    assert errors == ["InputError", "RuntimeError"]


def test_importing_loads_no_large_library(run_script):
    output = run_script("import comity; print(open('/proc/self/maps').read())")
    assert "_native" in output
    assert not [name for name in ("libarrow", "libtorch", "numpy", "pandas") if name in output]


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_a_process_pool_returns_the_same_scores(run_script, start_method):
    run_script(f"""
import multiprocessing, sys, comity
if __name__ == "__main__":
    classifier = comity.Classifier.load(sys.argv[1], threads=2)
    chunks = [[f"Post {{chunk}} {{number}}" for number in range(300)] for chunk in range(3)]
    expected = [classifier.classify(chunk) for chunk in chunks]
    with multiprocessing.get_context("{start_method}").Pool(2) as pool:
        actual = pool.map(classifier.classify, chunks)
    for left, right in zip(expected, actual, strict=True):
        assert all(abs(a.score - b.score) < 1e-5 for a, b in zip(left, right, strict=True))
""")


def test_ctrl_c_from_another_thread_interrupts_scoring(classifier):
    """The other thread runs only if scoring releases the GIL."""
    posts = [f"Post {number}" for number in range(500_000)]
    events, has_started = [], threading.Event()

    def record_progress(event):
        events.append(event)
        has_started.set()

    def interrupt():
        has_started.wait()
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        classifier.classify(posts, progress=record_progress)
    assert events[-1].completed < events[-1].total == len(posts)
    assert not classifier.classify("Still usable.").empty


def test_a_notebook_shows_a_progress_bar(run_script):
    output = run_script("""
import signal, sys, types, comity
class Output:
    def write(self, text):
        if "posts" in text:
            print(text)
            signal.raise_signal(signal.SIGINT)
    def flush(self): pass
sys.modules["ipykernel"], sys.stderr = types.ModuleType("ipykernel"), Output()
try:
    classifier = comity.Classifier.load(sys.argv[1], threads=1)
    classifier.classify(f"Post {number}" for number in range(1_000_000))
except KeyboardInterrupt:
    pass
""")
    assert "Scoring" in output
    assert "/1000000" in output


def test_the_installed_command_serves(program, model_directory):
    with socket.create_server(("127.0.0.1", 0)) as unused_socket:
        port = unused_socket.getsockname()[1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen([program, "serve", model_directory, f"--port={port}"]) as server:
        while server.poll() is None:
            try:
                opener.open(f"http://127.0.0.1:{port}/ready").close()
                server.terminate()
                server.wait()
            except urllib.error.URLError:
                time.sleep(0.05)
    assert server.returncode == 0
