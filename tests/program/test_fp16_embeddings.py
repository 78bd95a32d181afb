"""Word embeddings that fp16 represents exactly are saved in that type, and change no result."""

import shutil

import pytest
import synthetic
import tiny
import torch
import transformers
from program import get_json_lines, run_comity
from safetensors.torch import load_file, save_file

TABLE_NAME = "bert.embeddings.word_embeddings.weight"
TEXT_ARGS = ["--text=garden moron river", "--text=Thank you for the kind words."]


def read_weights(directory):
    return {
        name: value.clone() for name, value in load_file(directory / "model.safetensors").items()
    }


def write_table(directory, table):
    weights = read_weights(directory) | {TABLE_NAME: table}
    save_file(weights, directory / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize(
    ("last_value", "expected_dtype"),
    [
        (2.0**-24, torch.float16),  # The smallest subnormal.
        (-65504.0, torch.float16),
        (2.0**-25, torch.float32),
        (1 + 2.0**-11, torch.float32),
        (65536.0, torch.float32),
    ],
)
def test_export_uses_fp16_only_if_every_value_is_exact(
    pretrained_classifier, tmp_path, last_value, expected_dtype
):
    source, exported = shutil.copytree(pretrained_classifier, tmp_path / "a"), tmp_path / "b"
    table = read_weights(source)[TABLE_NAME].half().float()
    table[-1, -1] = last_value
    write_table(source, table)
    run_comity("export", source, "-o", exported)

    assert read_weights(exported)[TABLE_NAME].dtype == expected_dtype
    expected = get_json_lines("predict", source, *TEXT_ARGS)
    assert get_json_lines("predict", exported, *TEXT_ARGS) == expected
    loaded = transformers.AutoModelForSequenceClassification.from_pretrained(exported)
    torch.testing.assert_close(loaded.state_dict()[TABLE_NAME], table, rtol=0, atol=0)


def test_continued_training_does_not_depend_on_the_stored_dtype(tiny_moderation_model, tmp_path):
    rows = [
        {"text": row["text"], "insult": int(row["label"] == "OFF")}
        for row in synthetic.generate_rows(200, 1)
    ]
    posts = tiny.write_csv(tmp_path / "posts.csv", rows)
    table = read_weights(tiny_moderation_model)[TABLE_NAME].half()
    weights = []
    for name, stored_table in ("fp16", table), ("fp32", table.float()):
        initial = shutil.copytree(tiny_moderation_model, tmp_path / name)
        write_table(initial, stored_table)
        output = tmp_path / f"from-{name}"
        options = ["--max-steps=2", "--set=ngrams=false", "--precision=fp32", "--force"]
        run_comity("train", posts, "--init", initial, "-o", output, *options)
        weights.append(read_weights(output))
    torch.testing.assert_close(*weights, rtol=0, atol=0)
