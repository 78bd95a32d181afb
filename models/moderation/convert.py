"""Writes the CSV files of mixture.toml's sources that need a conversion or a selection of rows.

Usage: python convert.py DATA_DIRECTORY OUTPUT_DIRECTORY
"""

import argparse
import ast
import csv
import gzip
import io
import json
import random
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

Row = Mapping[str, str | float]

TASKS = ["toxicity", "insult", "profanity", "threat", "identity_attack", "sexual_explicit"]

# Training time is proportional to tokens, and a truncated post may lose its abusive part, so the
# sources of long comments contribute only their shorter ones.
MAX_COMMENT_CHARACTERS = 280

CONCATENATION_COUNT = 1500

# Clandestino's numbers for groups defined by origin, religion, gender, sexuality, physical
# disability or age. Group 13, intellectual disability, is omitted: raters also chose it for
# ordinary insults to a person's intelligence.
CLANDESTINO_PROTECTED_GROUPS = {*range(1, 11), 12, 16, 18}
CLANDESTINO_MIN_HARM_RATING = 3  # On a scale from 1 to 5.
CLANDESTINO_SEXUAL_VOTES = {"Yes": 1, "Maybe": 0.5, "No": 0}

# In these rows, the translation model refused or added a comment.
JIGSAW_FAILED_TRANSLATIONS = {
    "0f2d539c10f0991f", "17a3b7a959a2263f", "42c26941550729c5", "49697583730284d5",
    "5154c3f8c49a531b", "67247befd30c3d71", "6d84ad02916a1563", "77dd2a485b8511ae",
    "8e8fcbb31e21e24a", "939e00c29c09662d", "a3d98cdb97254fb0",
}  # fmt: skip

MLMA_FILES = {"ar": "ar_dataset", "en": "en_dataset_with_stop_words", "fr": "fr_dataset"}
MLMA_HOSTILE_SENTIMENTS = {"abusive", "disrespectful", "hateful", "offensive"}
MLMA_UNPROTECTED_GROUPS = {"individual", "left_wing_people", "other"}

TOXIC_SPANS_TYPES = {
    "insult": "insult",
    "profanity": "profane/obscene",
    "threat": "threat",
    "identity_attack": "identity based attack",
}


def read_rows(path: Path) -> Iterator[dict[str, str]]:
    """Reads a CSV file, which may be gzipped."""
    open_file = gzip.open if path.suffix == ".gz" else open
    with open_file(path, "rt", encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def assign_split(group: str, dev_percent: int) -> str:
    """`train` or `dev`, the same for all rows of a group."""
    return "dev" if zlib.crc32(group.encode()) % 100 < dev_percent else "train"


def convert_wiki_detox(directory: Path) -> Iterator[Row]:
    """Selects the short comments, and restores their quotation marks from backticks."""
    for row in read_rows(directory / "wiki_dev.csv.gz"):
        if len(row["comment"]) <= MAX_COMMENT_CHARACTERS:
            text = row["comment"].replace("``", '"').strip("` ")
            yield {"text": text, "toxicity": row["toxicity"]}


def convert_civil_comments(directory: Path) -> Iterator[Row]:
    """Selects the short comments."""
    for row in read_rows(directory / "jigsaw_aggregate.csv.gz"):
        if len(row["text"]) <= MAX_COMMENT_CHARACTERS:
            yield {"text": row["text"], "label": row["true_label"]}


def convert_jigsaw_subset(directory: Path) -> Iterator[Row]:
    """Gives each comment and its French translation a row, in the same split."""
    for row in read_rows(directory / "subset_jigsaw.csv.gz"):
        texts = {"en": row.pop("original_text"), "fr": row.pop("content")}
        if row["msg_id"] in JIGSAW_FAILED_TRANSLATIONS:
            del texts["fr"]
        split = assign_split(texts["en"], dev_percent=12)
        for language, text in texts.items():
            yield {"text": text, "language": language, "split": split, **row}


def concatenate_rows(rows: list[dict[str, str]], generator: random.Random) -> Row:
    """Joins a random row with 2 to 4 benign rows of its language; the labels are its own."""
    row = generator.choice(rows)
    benign_texts = [
        other["text"]
        for other in rows
        if other["language"] == row["language"] and all(other[task] == "0" for task in TASKS)
    ]
    texts = [row["text"], *generator.sample(benign_texts, generator.randint(2, 4))]
    generator.shuffle(texts)
    return {**row, "text": " ".join(texts), "category": "concatenation"}


def convert_contrast(_directory: Path) -> Iterator[Row]:
    """Splits the contrast set by group, and adds long posts that are made of its training rows."""
    rows = [
        row | {"split": assign_split(row["pair_id"], dev_percent=5)}
        for path in sorted(Path(__file__).with_name("contrast").glob("*.csv"))
        for row in read_rows(path)
    ]
    yield from rows
    training_rows = [row for row in rows if row["split"] == "train"]
    generator = random.Random(0)
    for _ in range(CONCATENATION_COUNT):
        yield concatenate_rows(training_rows, generator)


def convert_hatexplain(directory: Path) -> Iterator[Row]:
    """Joins each post's tokens, without placeholders such as <number>, and counts its votes."""
    with gzip.open(directory / "dataset.json.gz") as file:
        posts = json.load(file)
    for post in posts.values():
        tokens = ["@user" if token == "<user>" else token for token in post["post_tokens"]]
        labels = [annotator["label"] for annotator in post["annotators"]]
        yield {
            "text": " ".join(token for token in tokens if not re.fullmatch(r"<\w+>", token)),
            "rater_count": len(labels),
            "hate_votes": labels.count("hatespeech"),
            "offensive_votes": labels.count("offensive"),
        }


def is_clandestino_identity_attack(answers: dict[str, Any]) -> bool:
    """Whether one rater found the text toxic towards a protected group."""
    groups = {int(number) for number in re.findall(r"\d+", answers["Question 4"])}
    return answers["Question 5"] == "Toxic" and bool(groups & CLANDESTINO_PROTECTED_GROUPS)


def convert_clandestino(directory: Path) -> Iterator[Row]:
    """Counts each sentence's votes. The file is JSON Lines, and each key holds a whole question."""
    with gzip.open(directory / "clandestino_no_ontology_42023.json.gz") as file:
        for sentence in map(json.loads, file):
            raters = [
                {question.partition(":")[0]: answer for question, answer in annotator.items()}
                for annotator in sentence["Annotators"]
            ]
            yield {
                "text": sentence["Sentence"],
                "rater_count": len(raters),
                "harm_votes": sum(
                    int(answers["Question 1"]) >= CLANDESTINO_MIN_HARM_RATING for answers in raters
                ),
                "identity_attack_votes": sum(map(is_clandestino_identity_attack, raters)),
                "sexual_votes": sum(
                    CLANDESTINO_SEXUAL_VOTES[answers["Question 3"]] for answers in raters
                ),
            }


def decode_unicode_escapes(text: str) -> str:
    """Replaces each literal escape of a UTF-16 code unit or a code point with its character."""
    text = re.sub(r"\\u[0-9a-f]{4}|\\U000[0-9a-f]{5}", lambda m: chr(int(m[0][2:], 16)), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")


def get_mlma_label(row: dict[str, str]) -> str:
    """`normal`, `hostile_to_group`, `hostile`, or `unclear` if the annotators disagreed."""
    sentiments = set(row["sentiment"].split("_"))
    if sentiments == {"normal"}:
        return "normal"
    if "normal" in sentiments or not sentiments & MLMA_HOSTILE_SENTIMENTS:
        return "unclear"
    if row["target"] == "other" or row["group"] in MLMA_UNPROTECTED_GROUPS:
        return "hostile"
    return "hostile_to_group"


def convert_mlma(directory: Path) -> Iterator[Row]:
    """Concatenates the three languages' files of the archive."""
    with zipfile.ZipFile(directory / "hate_speech_mlma.zip") as archive:
        for language, name in MLMA_FILES.items():
            text = archive.read(f"hate_speech_mlma/{name}.csv").decode("utf-8")
            for row in csv.DictReader(io.StringIO(text, newline="")):
                yield {
                    "text": decode_unicode_escapes(row["tweet"]),
                    "language": language,
                    "label": get_mlma_label(row),
                }


def convert_toxic_spans(directory: Path) -> Iterator[Row]:
    """Gives each type's rater fraction a column, which is blank if no rater marked any span."""
    for row in read_rows(directory / "toxic_spans.csv.gz"):
        fractions = ast.literal_eval(row["type"])
        if len(row["text_of_post"]) <= MAX_COMMENT_CHARACTERS:
            yield {"text": row["text_of_post"]} | {
                column: round(fractions.get(name, 0), 4) if fractions else ""
                for column, name in TOXIC_SPANS_TYPES.items()
            }


CONVERTERS: dict[str, Callable[[Path], Iterator[Row]]] = {
    "wiki_detox": convert_wiki_detox,
    "civil_comments": convert_civil_comments,
    "jigsaw_subset": convert_jigsaw_subset,
    "contrast": convert_contrast,
    "hatexplain": convert_hatexplain,
    "clandestino": convert_clandestino,
    "mlma": convert_mlma,
    "toxic_spans": convert_toxic_spans,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, help="the directory that holds open/train")
    parser.add_argument("output_directory", type=Path, help="receives converted/NAME.csv")
    arguments = parser.parse_args()
    output_directory = arguments.output_directory / "converted"
    output_directory.mkdir(parents=True, exist_ok=True)
    for name, convert in CONVERTERS.items():
        try:
            rows = list(convert(arguments.data_directory / "open/train" / name))
        except FileNotFoundError as error:
            parser.error(f"the source {name} requires {error.filename}")
        path = output_directory / f"{name}.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, fieldnames=list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        print(f"{path}: {len(rows)} rows")


if __name__ == "__main__":
    main()
