"""Benchmarks Comity and its peers on the same posts, weights and threads, and prints medians."""

import argparse
import os
import re
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import growth
import int8
import ngrams
import reading
import routes
import scoring
import serving
import tokenizing
import training
import transformers
import translating
from checkpoints import save_classifier
from measure import load_hasoc_rows, report_benchmark


@dataclass
class ModelSize:
    encoder: str
    languages: list[str]
    training_batches: int
    scored_posts: int


MODEL_SIZES = {
    "minilm": ModelSize(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", ["en", "de", "hi"], 8, 1600
    ),
    "base": ModelSize("google-bert/bert-base-multilingual-cased", ["en", "de", "hi"], 4, 400),
}
TOKENIZERS = {
    "WordPiece": "google-bert/bert-base-multilingual-cased",
    "Unigram": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "byte-level BPE": "FacebookAI/roberta-base",
}


def report_serving(program: str, rows: list[tuple[str, str]], threads: int, rounds: int) -> None:
    posts = [text for text, _ in rows]
    with tempfile.TemporaryDirectory() as temporary_directory:
        model = save_classifier(MODEL_SIZES["minilm"].encoder, Path(temporary_directory, "model"))
        for precision in "fp32", "int8":
            benchmark = partial(serving.measure_serving, program, model, posts, threads, precision)
            report_benchmark(f"Serving MiniLM, {precision}", benchmark, rounds)
            benchmark = partial(
                serving.measure_latency_under_load, program, model, posts, threads, precision
            )
            report_benchmark(f"Serving MiniLM under load, {precision}", benchmark, rounds)
        benchmark = partial(
            serving.measure_ngram_serving, program, rows, threads, Path(temporary_directory)
        )
        report_benchmark("Serving n-grams", benchmark, rounds)


def report_growth(program: str, data_directory: Path, threads: int, rounds: int) -> None:
    rows = growth.make_rows(data_directory, max(growth.ROW_COUNTS) + growth.SETUP_ROW_COUNT)
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        growth.prepare_models(program, rows, directory, threads)
        for count in growth.ROW_COUNTS:
            benchmark = partial(growth.measure_commands, program, rows[:count], directory, threads)
            report_benchmark(f"Commands on {count:,} posts", benchmark, rounds)
        posts = [str(row[0]) for row in rows]
        for count in routes.POST_COUNTS:
            benchmark = partial(
                routes.measure_routes, program, directory / "ngrams", posts, count, threads
            )
            report_benchmark(f"Routes with {count:,} posts a request", benchmark, rounds)


def main() -> None:
    parts = ["train", "score", "int8", "tokenize", "read", "ngrams", "translate", "serve"]
    parts += ["growth"]
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("data", type=Path, help="directory with hasoc2019/ and davidson2017/")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sizes", nargs="+", choices=list(MODEL_SIZES), default=list(MODEL_SIZES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--program", default=str(Path(__file__).parents[1] / "build/comity"))
    options = parser.parse_args()
    program, threads = options.program, options.threads
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    cpu_model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{cpu_model[1] if cpu_model else os.uname().machine}, {threads} threads")
    print(f"Medians of {options.rounds} rounds")
    for size in (
        MODEL_SIZES[name] for name in options.sizes if {"train", "score", "int8"} & {*options.parts}
    ):
        rows = load_hasoc_rows(options.data, size.languages)
        posts = [text for text, _ in rows[: size.scored_posts]]
        with tempfile.TemporaryDirectory() as temporary_directory:
            model = save_classifier(size.encoder, Path(temporary_directory, "model"))
            if "train" in options.parts:
                benchmark = partial(
                    training.measure_training, program, model, rows, size.training_batches, threads
                )
                report_benchmark(f"Training {size.encoder}", benchmark, options.rounds)
            if "score" in options.parts:
                benchmark = partial(scoring.measure_scoring, program, model, posts, threads)
                report_benchmark(f"Scoring with {size.encoder}", benchmark, options.rounds)
            if "int8" in options.parts:
                benchmark = partial(int8.measure_int8, program, model, posts, threads)
                report_benchmark(f"Scoring in int8 with {size.encoder}", benchmark, options.rounds)

    posts = [text for text, _ in load_hasoc_rows(options.data, ["en", "de", "hi"])]
    for kind, name in TOKENIZERS.items() if "tokenize" in options.parts else []:
        benchmark = partial(tokenizing.measure_tokenizing, program, name, posts, threads)
        report_benchmark(f"Tokenizing with {kind}, {name}", benchmark, options.rounds)
    for count in (100_000, 1_000_000) if "read" in options.parts else ():
        benchmark = partial(reading.measure_reading, program, count, threads, posts)
        report_benchmark(f"Reading {count:,} rows of CSV", benchmark, options.rounds)
    if "ngrams" in options.parts:
        with tempfile.TemporaryDirectory() as temporary_directory:
            rows = load_hasoc_rows(options.data, ["en", "de", "hi"])
            ngrams.prepare_models(program, rows, 1_000_000, Path(temporary_directory))
            benchmark = partial(
                ngrams.measure_ngrams, program, 1_000_000, Path(temporary_directory), threads
            )
            report_benchmark("Scoring a million posts with n-grams", benchmark, options.rounds)
    if "translate" in options.parts:
        posts = [text for text, _ in load_hasoc_rows(options.data, ["en"])]
        with tempfile.TemporaryDirectory() as temporary_directory:
            model = translating.save_model(posts, Path(temporary_directory, "model"))
            benchmark = partial(translating.measure_translation, program, model, posts, threads)
            report_benchmark(
                "Back-translating with a model of OPUS-MT's shape", benchmark, options.rounds
            )
    if "serve" in options.parts:
        rows = load_hasoc_rows(options.data, MODEL_SIZES["minilm"].languages)
        report_serving(program, rows, threads, options.rounds)
    if "growth" in options.parts:
        report_growth(program, options.data, threads, options.rounds)


if __name__ == "__main__":
    main()
