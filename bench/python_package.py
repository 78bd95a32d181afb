"""Benchmarks the installed Python package against `predict` and the transformers pipeline."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import comity
import transformers
from checkpoints import save_classifier
from measure import Measurements, load_hasoc_rows, report_benchmark, write_csv

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PROGRAM = Path(sys.executable).with_name("comity")
SINGLE_POST_COUNT = 100


def measure_seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def measure_import() -> Measurements:
    code = (
        "from time import perf_counter as now; start = now(); import comity; print(now() - start)"
    )
    seconds = float(subprocess.check_output([sys.executable, "-I", "-c", code]))
    return {"milliseconds": {"Comity": 1000 * seconds}}


def measure_against_predict(
    model: str, precision: str, posts: list[str], directory: Path
) -> Measurements:
    """Neither side includes loading: a run of `predict` on one post is subtracted."""
    output = directory / "scores.jsonl"
    seconds = []
    for texts in posts[:1], posts:
        file = write_csv(directory / "posts.csv", ["text"], ([text] for text in texts))
        command = [str(PROGRAM), "predict", model, str(file), f"--output={output}", "--quiet"]
        command.append(f"--precision={precision}")
        seconds.append(measure_seconds(partial(subprocess.check_call, command)))
    expected_scores = [json.loads(line)["score"] for line in output.read_bytes().splitlines()]

    classifier = comity.Classifier.load(model, precision=precision)
    classifier.classify("A warm-up post.")
    start = time.perf_counter()
    predictions = classifier.classify(posts, progress=False)
    rates = {
        "Comity": len(posts) / (time.perf_counter() - start),
        "predict": len(posts) / (seconds[1] - seconds[0]),
    }
    error = max(abs(a.score - b) for a, b in zip(predictions, expected_scores, strict=True))
    if error > 1e-5:
        raise RuntimeError(f"The scores differ from those of predict by up to {error}.")
    return {"posts per second": rates}


def measure_against_pipeline(model: str, precision: str, posts: list[str]) -> Measurements:
    """Each post is scored once, since a classifier caches scores."""
    pipeline = transformers.pipeline("text-classification", model, device="cpu", truncation=True)
    classifier = comity.Classifier.load(model, precision=precision)
    single_posts, posts = posts[:SINGLE_POST_COUNT], posts[SINGLE_POST_COUNT:]
    functions = {"Comity": partial(classifier.classify, progress=False), "pipeline": pipeline}
    single_rates = {
        name: 1 / statistics.median(measure_seconds(partial(function, x)) for x in single_posts)
        for name, function in functions.items()
    }
    functions["pipeline, batch_size=32"] = partial(pipeline, batch_size=32)
    bulk_rates = {
        name: len(posts) / measure_seconds(partial(function, posts))
        for name, function in functions.items()
    }
    return {"posts per second, in bulk": bulk_rates, "posts per second, one a call": single_rates}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/python-package", description=__doc__)
    parser.add_argument("data", type=Path, help="directory with hasoc2019/")
    parser.add_argument("--encoder", default=ENCODER, help="gets a random head")
    parser.add_argument("--models", nargs="+", default=[], help="also compared with predict")
    parser.add_argument("--precisions", nargs="+", default=["fp32", "int8"])
    parser.add_argument("--posts", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    posts = [text for text, _ in load_hasoc_rows(options.data, ["en", "de", "hi"])][: options.posts]

    report_benchmark("import comity", measure_import, 9)
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        model = str(save_classifier(options.encoder, directory / "model"))
        for precision in options.precisions:
            benchmark = partial(measure_against_predict, model, precision, posts, directory)
            report_benchmark(f"Against predict, {precision}", benchmark, options.rounds)
            benchmark = partial(measure_against_pipeline, model, precision, posts)
            report_benchmark(f"Against transformers, {precision}", benchmark, options.rounds)
        for model in options.models:
            benchmark = partial(measure_against_predict, model, "auto", posts, directory)
            report_benchmark(f"Against predict, {model}", benchmark, options.rounds)


if __name__ == "__main__":
    main()
