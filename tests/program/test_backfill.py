"""`predict --resume` and `--on-error`. The reference is an uninterrupted run on a clean file."""

import csv
import fcntl
import json
import os
import random
import shutil
import signal
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from model_directory import list_names, read_files
from program import get_json_lines, get_usage_error, run_comity
from test_interruptions import run_with_interrupter

ROW_COUNT = 70_000  # More than one checkpoint interval, and more than one block of input.
HEADER = b"id,text\n"
ROWS = [b'p%d,"post %d,\nsecond line"\n' % (index, index % 50) for index in range(ROW_COUNT)]
BAD_ROW = b"bad,too,many,fields\n"


@pytest.fixture
def posts(tmp_path: Path) -> Path:
    (path := tmp_path / "posts.csv").write_bytes(HEADER + b"".join(ROWS))
    return path


@pytest.fixture
def output_directory(tmp_path: Path) -> Path:
    (directory := tmp_path / "output").mkdir()
    return directory


def stop_at_last_row(posts: Path, *arguments: object) -> None:
    """Runs a command that fails at a bad last row of `posts`, and then removes that row."""
    clean_contents = posts.read_bytes()
    posts.write_bytes(clean_contents + BAD_ROW)
    message = get_usage_error(*arguments)
    assert f"line {2 * ROW_COUNT + 2}" in message
    assert "--resume" in message
    posts.write_bytes(clean_contents)


@pytest.mark.parametrize(
    ("extension", "fault"), [("jsonl", "KILL_AT"), ("csv", "KILL_AT"), ("tsv", "FULL_AT")]
)
def test_resume_writes_every_row_once_after_a_fault(
    ngram_model: Path, posts: Path, output_directory: Path, extension: str, fault: str
) -> None:
    output = output_directory / f"scores.{extension}"
    command = ["predict", ngram_model, posts, "-o", output, "--keep=text", "--resume"]
    result, calls = run_with_interrupter([*command, "--threads=1"])
    assert result.returncode == 0, result.stderr
    expected = output.read_bytes()
    assert expected.count(b"second line") == ROW_COUNT

    # The last write follows a checkpoint, and the calls after it commit the file.
    last_write = len(calls) - 1 - calls[::-1].index("fwrite")
    call_indices = [last_write - 8, random.Random(1).randrange(last_write), len(calls) - 1]
    resumed_count = 0
    for call_index in range(len(calls)) if os.environ.get("COMITY_EVERY_MOMENT") else call_indices:
        output.unlink()
        result, _ = run_with_interrupter([*command, "--threads=1"], **{fault: str(call_index)})
        # Checkpoints also depend on time, so a run may end before the call.
        assert result.returncode in (0, -signal.SIGKILL if fault == "KILL_AT" else 1)
        assert not output.exists() or output.read_bytes() == expected
        resumed_count += "Resuming after" in run_comity(*command, "--threads=2").stderr
        assert output.read_bytes() == expected, call_index
        assert {x for x in list_names(output_directory) if ".tmp" not in x} == {output.name}
    assert resumed_count > 0


def test_resume_refuses_changes_and_keeps_the_scored_rows(
    ngram_model: Path, posts: Path, output_directory: Path, tmp_path: Path
) -> None:
    model = shutil.copytree(ngram_model, tmp_path / "model")
    (policy := tmp_path / "policy.toml").write_text("[thresholds]\nscore = { review = 0.5 }\n")
    output = output_directory / "scores.csv"
    command = ["predict", model, posts, "-o", output, "--policy", policy]
    stop_at_last_row(posts, *command)
    kept_files = read_files(output_directory)
    assert list_names(output_directory) == {"scores.csv.partial", "scores.csv.checkpoint"}

    for option in ("--keep=text", "--shard=0/2", "--no-header", "--on-error=skip"):
        assert option.partition("=")[0] in get_usage_error(*command, "--resume", option)
    for file, edit_contents, expected_message in (
        (posts, lambda contents: contents.replace(b"post 7,", b"post 8,", 1), "of the input"),
        (posts, lambda _: HEADER + b"".join(ROWS[:30]), "shorter"),
        (policy, lambda contents: contents.replace(b"0.5", b"0.6"), "--policy has changed"),
        (model / "comity.json", lambda contents: contents + b"\n", "the model has changed"),
    ):
        original_contents = file.read_bytes()
        file.write_bytes(edit_contents(original_contents))
        assert expected_message in get_usage_error(*command, "--resume")
        file.write_bytes(original_contents)
    assert read_files(output_directory) == kept_files

    assert "Resuming after" in run_comity(*command, "--resume").stderr
    resumed_contents = output.read_bytes()
    run_comity(*command)
    assert output.read_bytes() == resumed_contents


def test_stopped_shard_resumes_with_skip(
    ngram_model: Path, posts: Path, output_directory: Path
) -> None:
    output = output_directory / "scores.jsonl"
    command = ["predict", ngram_model, posts, "-o", output, "--shard=0/7"]
    stop_at_last_row(posts, *command)
    posts.write_bytes(posts.read_bytes() + BAD_ROW)
    assert "Resuming after" in run_comity(*command, "--resume", "--on-error=skip").stderr
    *rows, error_record = map(json.loads, output.read_text().splitlines())
    assert [row["id"] for row in rows] == [f"p{index}" for index in range(0, ROW_COUNT, 7)]
    assert (error_record["id"], error_record["error_line"]) == (None, 2 * ROW_COUNT + 2)


@pytest.mark.parametrize(
    ("extension", "header", "row_template", "bad_row"),
    [
        ("csv", b"id,text\n", b"p%d,a post here\n", BAD_ROW),
        ("csv", b"id,text\n", b"p%d,a post here\n", b'p10,"open\n'),
        ("csv", b"id,text\n", b"p%d,a post here\n", b"p10,caf\xe9 here\n"),
        ("jsonl", b"", b'{"id": "p%d", "text": "a post"}\n', b'{"id": "p10", "te\n'),
        ("jsonl", b"", b'{"id": "p%d", "text": "a post"}\n', b'{"t\xe9xt": "a post"}\n'),
    ],
)
def test_stop_keeps_every_row_before_the_bad_one(
    ngram_model: Path,
    tmp_path: Path,
    extension: str,
    header: bytes,
    row_template: bytes,
    bad_row: bytes,
) -> None:
    rows = [row_template % index for index in range(20)]
    file, output = tmp_path / f"posts.{extension}", tmp_path / "scores.jsonl"
    file.write_bytes(header + b"".join([*rows[:10], bad_row, *rows[11:]]))
    command = ["predict", ngram_model, file, "-o", output]
    message = get_usage_error(*command)
    assert f"line {11 + bool(header)}" in message
    assert "Kept 10 rows" in message

    file.write_bytes(header + b"".join(rows))
    assert "Resuming after 10 rows" in run_comity(*command, "--resume").stderr
    assert output.read_text() == run_comity("predict", ngram_model, file).stdout


@pytest.mark.parametrize("on_error", ["stop", "skip"])
def test_undecodable_header_stops_the_run(ngram_model: Path, tmp_path: Path, on_error: str) -> None:
    (file := tmp_path / "posts.csv").write_bytes(b"cl\xe9,text\n1,a post\n2,another post\n")
    arguments = [ngram_model, file, "-o", tmp_path / "scores.csv", f"--on-error={on_error}"]
    assert "line 1: these bytes are not UTF-8" in get_usage_error("predict", *arguments)


def test_post_with_noncharacters_is_not_a_bad_row(ngram_model: Path, tmp_path: Path) -> None:
    (file := tmp_path / "posts.jsonl").write_text('{"text": "a \ufdef\ufdd0 post"}\n')
    (result,) = get_json_lines("predict", ngram_model, file, "--on-error=skip")
    assert "score" in result


def test_skip_continues_after_a_row_with_too_many_keys(ngram_model: Path, tmp_path: Path) -> None:
    # The rows before it exceed one block, so that column detection does not see its keys.
    post = {"text": "a post " * 150}
    records = [*[post] * 2500, post | {f"key{index}": 1 for index in range(17_000)}, post]
    (file := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, records)))
    results = get_json_lines("predict", ngram_model, file, "--on-error=skip")
    assert [result.get("error_line") for result in results] == [*[None] * 2500, 2501, None]


def test_skip_continues_after_a_quote_that_is_open_past_the_row_limit(
    ngram_model: Path, tmp_path: Path
) -> None:
    rows = [b"p%d,a post,%b\n" % (index, b"x" * 10_000) for index in range(2000)]
    rows[150] = b'p150,"open,x\n'
    (file := tmp_path / "posts.csv").write_bytes(b"id,text,padding\n" + b"".join(rows))
    results = get_json_lines("predict", ngram_model, file, "--on-error=skip")
    assert results.pop(150)["error_line"] == 152
    assert [result["id"] for result in results] == [f"p{i}" for i in range(2000) if i != 150]


def test_unsupported_or_locked_output_is_a_usage_error(ngram_model: Path, tmp_path: Path) -> None:
    command = ["predict", ngram_model, "--text=hello", "--resume"]
    assert "-o must name" in get_usage_error(*command)
    assert "Parquet" in get_usage_error(*command, "-o", tmp_path / "scores.parquet")
    with (tmp_path / "scores.csv.partial").open("w") as partial_file:
        fcntl.flock(partial_file, fcntl.LOCK_EX)
        assert "Another process" in get_usage_error(*command, "-o", tmp_path / "scores.csv")


@pytest.mark.parametrize(
    ("extension", "header", "row_template", "bad_rows"),
    [
        ("csv", b"text,topic\n", b"post %d here,x\n", [b"a,b,c,d", b'"open,x', b"a \xff\xe2,x"]),
        ("jsonl", b"", b'{"text": "post %d here"}\n', [b'{"text": "cu', b"[]", b'{"text":"\xff"}']),
    ],
    ids=["csv", "jsonl"],
)
@pytest.mark.parametrize("bad_indices", [(0, 20, 39), (1, 38, 37)], ids=str)
def test_skip_gives_each_bad_row_an_error_record_with_its_line(
    ngram_model: Path,
    tmp_path: Path,
    extension: str,
    header: bytes,
    row_template: bytes,
    bad_rows: list[bytes],
    bad_indices: tuple[int, ...],
) -> None:
    rows = [row_template % index for index in range(40)]
    (file := tmp_path / f"posts.{extension}").write_bytes(header + b"".join(rows))
    expected = get_json_lines("predict", ngram_model, file)
    for index, bad_row in zip(bad_indices, bad_rows, strict=True):
        rows[index] = bad_row + b"\n"
        expected[index] = {"id": str(index + 1), "error_line": index + 1 + bool(header)}
    file.write_bytes(header + b"".join(rows))

    result = run_comity("predict", ngram_model, file, "--on-error=skip")
    actual = [json.loads(line) for line in result.stdout.splitlines()]
    for index in bad_indices:
        assert f"line {expected[index]['error_line']}" in actual[index].pop("error")
    assert actual == expected
    assert "Skipped 3 bad rows" in result.stderr
    assert "line" in get_usage_error("predict", ngram_model, file)


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_bad_row_has_no_score_in_a_table(ngram_model: Path, tmp_path: Path, extension: str) -> None:
    (file := tmp_path / "posts.csv").write_bytes(HEADER + b"1,a post\n" * 5 + BAD_ROW)
    output = tmp_path / f"scores.{extension}"
    run_comity("predict", ngram_model, file, "-o", output, "--on-error=skip")
    if extension == "csv":
        *scored_rows, bad_row = csv.DictReader(output.read_text().splitlines())
    else:
        *scored_rows, bad_row = pq.read_table(output).to_pylist()
    assert [bool(row["score"]) and not row["error"] for row in scored_rows] == [True] * 5
    assert {key for key, cell in bad_row.items() if cell not in ("", None)} == {
        "error_line",
        "error",
    }
    assert bad_row["error_line"] == "7"
