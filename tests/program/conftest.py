"""Shared fixtures for the end-to-end tests of the `comity` executable."""

import os
import random
import shutil
from pathlib import Path

import pytest
import synthetic
import tiny
from playwright.sync_api import sync_playwright
from program import EXAMPLES, run_comity
from server import run_server


@pytest.fixture(scope="session")
def real_data_directory():
    """The directory of public data sets, from COMITY_DATA."""
    if not os.environ.get("COMITY_DATA"):
        pytest.skip("COMITY_DATA is not set")
    return Path(os.environ["COMITY_DATA"])


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The directory of a tiny BERT encoder with random weights."""
    return tiny.save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def trained_model(tmp_path_factory, encoder):
    """The directory of a tiny transformer model trained on the example posts."""
    directory = tmp_path_factory.mktemp("trained") / "model"
    settings = ["--epochs", 8, "--set", "learning_rate=3e-3", "--set", "max_tokens=48"]
    run_comity(
        "train", EXAMPLES, "-o", directory, "--recipe=plain", "--encoder", encoder, *settings
    )
    return directory


@pytest.fixture(scope="session")
def noisy_dataset(tmp_path_factory):
    """Rows and CSV path of the example posts, each label resampled with probability 0.3."""
    generator = random.Random(3)
    rows = [dict(row) for row in tiny.load_example_rows()]
    for row in rows:
        for task in ("task_1", "task_2", "task_3"):
            if generator.random() < 0.3:
                row[task] = generator.choice(tiny.load_example_rows())[task]
    return rows, tiny.write_csv(tmp_path_factory.mktemp("noisy") / "posts.csv", rows)


@pytest.fixture(scope="session")
def pretrained_classifier(tmp_path_factory):
    """The directory of a transformers classifier with random weights and other label names."""
    directory = tmp_path_factory.mktemp("pretrained")
    tiny.save_classifier(directory, labels=("neutral", "toxic"))
    return directory


@pytest.fixture(scope="session")
def ngram_model(tmp_path_factory):
    """The directory of an n-gram model trained on the example posts."""
    directory = tmp_path_factory.mktemp("ngrams") / "model"
    run_comity("train", EXAMPLES, "-o", directory, "--recipe=ngram")
    return directory


@pytest.fixture(scope="session")
def tiny_moderation_model(tmp_path_factory, encoder):
    """The directory of a tiny LoRA model with the tasks and head of `builtin:moderation`."""
    directory = tmp_path_factory.mktemp("moderation")
    cue_words = [*synthetic.OFFENSIVE_WORDS, "garden", "river"]
    cues = dict(zip(tiny.MODERATION_TASKS, cue_words, strict=True))
    rows = [
        {"text": row["text"]} | {task: int(word in row["text"]) for task, word in cues.items()}
        for row in synthetic.generate_rows(200, 0)
    ]
    posts = tiny.write_csv(directory / "posts.csv", rows)
    options = ["--recipe=plain", "--encoder", encoder, "--max-steps=10", "--dev=none"]
    options += ["--set=head=mean", "--set=lora_rank=4", "--set=learning_rate=3e-3"]
    options += ["--label-columns", ",".join(cues)]
    run_comity("train", posts, "-o", directory / "model", *options)
    return directory / "model"


@pytest.fixture(scope="module")
def server(trained_model):
    """`comity serve` on `trained_model`, with default options."""
    with run_server(trained_model) as running_server:
        yield running_server


@pytest.fixture
def make_train_args(tmp_path, encoder):
    """A factory of `train` arguments; the defaults are recipe `plain` and output tmp_path/model."""

    def make_args(*extra_args, posts=EXAMPLES, output="model", initial_model=encoder):
        if not any(str(argument).startswith("--recipe") for argument in extra_args):
            extra_args = ("--recipe=plain", *extra_args)
        return ["train", posts, "-o", tmp_path / output, "--encoder", initial_model, *extra_args]

    return make_args


@pytest.fixture(scope="session")
def browser():
    """A Playwright browser on the system's Chromium."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
