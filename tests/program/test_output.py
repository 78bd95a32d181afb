"""The output formats of `predict -o`, read back with independent parsers."""

import csv
import json

import pyarrow.parquet as pq
import pytest
import tiny
from program import get_json_lines, get_usage_error, run_comity

ROWS = [
    {"id": "007", "text": '=HYPERLINK("x")', "task_1": "NOT"},
    {"id": "-1+2", "text": 'two\nlines,\t"quoted"', "task_1": "HOF"},
    {"id": "1129095874242650112", "text": "", "task_1": ""},
]


@pytest.fixture
def posts(tmp_path):
    return tiny.write_csv(tmp_path / "posts.csv", ROWS)


def read_table(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("extension", ["csv", "tsv", "parquet"])
def test_table_output_matches_json_lines(extension, trained_model, posts):
    path = posts.with_name(f"out.{extension}")
    run_comity("predict", trained_model, posts, "-o", path, "--keep", "id,text,task_1")
    lines = get_json_lines("predict", trained_model, posts)
    escape_prefix = "" if extension == "parquet" else "'"
    for row, line, source in zip(read_table(path), lines, ROWS, strict=True):
        assert row["id"] == line["id"] == source["id"]
        assert (
            row["text"]
            == (escape_prefix if source["text"].startswith("=") else "") + source["text"]
        )
        assert row["input_task_1"] == source["task_1"]
        assert row["task_2"] == line["labels"]["task_2"]
        assert str(row["flagged"]).lower() == json.dumps(line["flagged"])
        assert float(row["task_1:HOF"]) == pytest.approx(line["scores"]["task_1"]["HOF"])


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_empty_input_gives_a_table_with_only_columns(extension, trained_model, tmp_path):
    path = tmp_path / f"out.{extension}"
    run_comity("predict", trained_model, "-o", path, "--keep", "text", input="id,text\n")
    names = pq.read_schema(path).names if extension == "parquet" else path.read_text().split(",")
    assert names[:4] == ["id", "text", "flagged", "score"]
    assert read_table(path) == []


def test_submission_with_assume_parent_never_predicts_none(trained_model, posts):
    options = ["--submission", "task_3", "--assume-parent", "--no-header"]
    rows = [
        line.split(",")
        for line in run_comity("predict", trained_model, posts, *options).stdout.split()
    ]
    assert [id for id, _ in rows] == [row["id"] for row in ROWS]
    assert {label for _, label in rows} <= {"TIN", "UNT"}


def test_input_is_never_overwritten(trained_model, posts):
    before = posts.read_bytes()
    (link := posts.with_name("link.csv")).symlink_to(posts)
    assert "is the input" in get_usage_error("predict", trained_model, posts, "-o", link)
    with posts.open() as file:
        assert "is the input" in get_usage_error("predict", trained_model, "-o", posts, stdin=file)
    assert posts.read_bytes() == before


def test_late_parse_error_preserves_existing_output(trained_model, tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    (posts := tmp_path / "posts.csv").write_text('id,text\n1,a\n2,"b\n')
    assert "line 3" in get_usage_error("predict", trained_model, posts, "-o", path)
    assert path.read_text() == "old"
    names = {file.name for file in tmp_path.iterdir()}
    assert names == {"out.csv", "out.csv.partial", "out.csv.checkpoint", "posts.csv"}
