"""Published tokenizers against transformers, on every real post and every code point."""

import csv
import os
import re
from itertools import batched
from pathlib import Path

import pandas as pd
import pytest
from huggingface_hub import snapshot_download
from test_tokenize import assert_equal_to_transformers, find_mismatches, tokenize_with_comity
from transformers import AutoTokenizer

pytestmark = pytest.mark.skipif(
    os.environ.get("COMITY_HUB_TESTS") != "1", reason="COMITY_HUB_TESTS=1 allows downloads"
)

MODELS = [
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "distilbert/distilbert-base-uncased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "albert/albert-base-v2",
    "answerdotai/ModernBERT-base",
    "unitary/toxic-bert",
]


def read_texts(path, metadata):
    """Returns the column with the most text. `metadata` is the file's row in files.tsv."""
    options = {"header": 0 if metadata.header == "yes" else None, "dtype": str, "na_filter": False}
    if path.suffix == ".xlsx":
        table = pd.read_excel(path, **options)
    else:
        literal = re.search("LITERAL|no quoting", metadata.quirks)
        quoting = csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL
        separator = "," if path.suffix == ".csv" else "\t"
        table = pd.read_csv(path, sep=separator, quoting=quoting, **options)
    table = table.fillna("")
    table = table[(table != "").any(axis=1)]
    assert len(table) == metadata.rows, path
    return max((list(table[name]) for name in table), key=lambda cells: sum(map(len, cells)))


@pytest.fixture(scope="module")
def posts(real_data_directory):
    index = pd.read_csv(real_data_directory / "files.tsv", sep="\t", quoting=csv.QUOTE_NONE)
    files = [
        metadata for metadata in index.itertuples() if not metadata.file.endswith("_labels.csv")
    ]
    return [
        text
        for metadata in files
        for text in read_texts(real_data_directory / metadata.file, metadata)
    ]


def download_tokenizer(model):
    names = ["config.json", "*token*.json", "vocab.*", "merges.txt", "s*piece*.model"]
    return Path(snapshot_download(model, allow_patterns=names))


@pytest.mark.parametrize("model", MODELS)
def test_ids_match_transformers_on_every_post(model, posts, tmp_path):
    directory = download_tokenizer(model)
    expected = AutoTokenizer.from_pretrained(directory)(posts)["input_ids"]
    assert find_mismatches(posts, tokenize_with_comity(directory, posts), expected) == []

    if "MiniLM" in model:
        # Its SentencePiece model is XLM-R's, whose scores differ from tokenizer.json by one ULP.
        original = AutoTokenizer.from_pretrained(download_tokenizer("FacebookAI/xlm-roberta-base"))
        expected = original(posts)["input_ids"]
    for file in directory.iterdir():
        if file.name != "tokenizer.json":
            (tmp_path / file.name).symlink_to(file)
    assert find_mismatches(posts, tokenize_with_comity(tmp_path, posts), expected) == []


@pytest.mark.parametrize("model", [MODELS[i] for i in (0, 1, 2, 4, 6)])
def test_ids_match_transformers_on_every_code_point(model):
    code_points = [chr(c) for c in range(1, 0x110000) if not 0xD800 <= c < 0xE000]
    texts = [" ".join(f"a{c}b" for c in batch) for batch in batched(code_points, 16, strict=False)]
    assert_equal_to_transformers(download_tokenizer(model), texts)
