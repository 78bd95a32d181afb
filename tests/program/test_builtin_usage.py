"""`builtin:moderation` and `export`, with a tiny model in place of the real one."""

import hashlib
import json
import math
import shutil

import pytest
import synthetic
import tiny
import torch
from fake_hub import COMMIT, REPO_ID, WEIGHTS_FILE, use_fake_hub
from model_directory import list_names, read_files, read_manifest
from program import EXAMPLES, get_json_lines, get_usage_error, run_comity
from safetensors.torch import load_file
from server import ANALYZE_PATH, make_analyze_request, run_server

BUILTIN = "builtin:moderation"
TEXTS = ["garden moron river", "coffee window"]
TEXT_ARGS = [f"--text={text}" for text in TEXTS]
SHORT_RUN = ["--max-steps=1", "--set=ngrams=false", "--precision=fp32"]


def get_scores(*arguments, **options):
    return [row["score"] for row in get_json_lines("predict", *arguments, **options)]


@pytest.fixture(autouse=True)
def builtin_directory(tiny_moderation_model, tmp_path, monkeypatch):
    """A copy of the tiny adapter, which `builtin:moderation` names."""
    directory = shutil.copytree(tiny_moderation_model / "adapter", tmp_path / "builtin")
    monkeypatch.setenv("COMITY_MODERATION_MODEL", str(directory))
    return directory


@pytest.fixture
def hub(builtin_directory, encoder, tmp_path, monkeypatch):
    """A hub with the base model, which the built-in model pins."""
    files = read_files(encoder)
    hashes = {
        name: hashlib.sha1(b"blob %d\0" % len(body) + body).hexdigest()
        for name, body in files.items()
    }
    hashes[WEIGHTS_FILE] = hashlib.sha256(files[WEIGHTS_FILE]).hexdigest()
    pin = {"model": f"{REPO_ID}@{COMMIT}", "files": hashes}
    (builtin_directory / "base.json").write_text(json.dumps(pin))
    with use_fake_hub(files, tmp_path / "cache", monkeypatch) as hub:
        yield hub


@pytest.fixture
def posts(tmp_path):
    return synthetic.write_csv(tmp_path / "posts.csv", synthetic.generate_rows(200, 1))


def read_head_rows(directory):
    """The weights and then the bias of each logit of a mean head, by the logit's name."""
    tensors = load_file(directory / WEIGHTS_FILE)
    rows = torch.column_stack([tensors["mean.classifier.weight"], tensors["mean.classifier.bias"]])
    indices = json.loads((directory / "config.json").read_text())["label2id"]
    return {name: rows[index] for name, index in indices.items()}


def update_manifest(directory, **fields):
    (directory / "comity.json").write_text(json.dumps(read_manifest(directory) | fields))


def test_predict_uses_the_builtin_model_if_none_is_given(tiny_moderation_model, tmp_path):
    expected = pytest.approx(get_scores(tiny_moderation_model, *TEXT_ARGS), abs=1e-4)
    file = tiny.write_csv(tmp_path / "new.csv", [{"text": text} for text in TEXTS])
    assert get_scores(BUILTIN, *TEXT_ARGS) == expected
    assert get_scores(*TEXT_ARGS) == expected
    assert get_scores(file) == expected
    assert get_scores(input=file.read_text()) == expected


def test_missing_file_is_not_requested_from_the_hub(hub, tmp_path):
    assert "There is no file post.csv." in get_usage_error("predict", "post.csv", cwd=tmp_path)
    assert hub.requests == []


def test_unknown_or_misconfigured_builtin_model_is_an_error(tmp_path):
    message = get_usage_error("predict", "builtin:spam", "--text=a")
    assert f"no built-in model builtin:spam. The only one is {BUILTIN}" in message
    env = {"COMITY_MODERATION_MODEL": str(tmp_path)}
    assert "COMITY_MODERATION_MODEL=" in get_usage_error("predict", "--text=a", env=env)


def test_builtin_model_cannot_be_an_output(posts, tmp_path):
    for command in ["calibrate", BUILTIN, posts], ["export", BUILTIN]:
        assert "read-only" in get_usage_error(*command, "-o", BUILTIN, cwd=tmp_path)
    assert list_names(tmp_path) == {"builtin", "posts.csv"}


def test_base_model_is_downloaded_only_on_first_use(hub):
    first = run_comity("predict", *TEXT_ARGS)
    assert f"Downloading {REPO_ID}, the encoder of {BUILTIN}" in first.stderr
    hub.requests.clear()
    assert run_comity("predict", *TEXT_ARGS).stdout == first.stdout
    assert hub.requests == []


def test_base_file_with_another_hash_is_rejected(hub):
    hub.files["tokenizer_config.json"] += b"\n"
    for _ in range(2):
        message = run_comity("predict", *TEXT_ARGS, status=1).stderr
        assert "tokenizer_config.json does not have the hash" in message


def test_offline_error_suggests_an_export_that_works(hub, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    message = run_comity("predict", *TEXT_ARGS, env=offline, status=1).stderr
    assert f"comity export {BUILTIN} -o DIR" in message
    assert hub.requests == []

    run_comity("export", BUILTIN, "-o", tmp_path / "exported")
    offline["COMITY_MODERATION_MODEL"] = str(tmp_path / "exported")
    assert get_scores(*TEXT_ARGS, env=offline) == get_scores(*TEXT_ARGS)


def test_export_keeps_the_scores_of_each_kind_of_model(
    pretrained_classifier, ngram_model, tmp_path
):
    run_comity("ensemble", ngram_model, ngram_model, "-o", tmp_path / "blend")
    for original in pretrained_classifier, tmp_path / "blend":
        source = shutil.copytree(original, tmp_path / "source")
        expected = get_json_lines("predict", source, *TEXT_ARGS)
        run_comity("export", source, "-o", tmp_path / "exported")
        shutil.rmtree(source)
        assert get_json_lines("predict", tmp_path / "exported", *TEXT_ARGS) == expected


def test_export_keeps_unrelated_files(tmp_path):
    (tmp_path / "output").mkdir()
    (tmp_path / "output/notes.txt").write_text("keep")
    assert "notes.txt" in get_usage_error("export", BUILTIN, "-o", tmp_path / "output")
    assert read_files(tmp_path / "output") == {"notes.txt": b"keep"}


def test_calibration_and_int8_check_carry_over_to_the_adapter(builtin_directory, tmp_path):
    scorer = read_manifest(builtin_directory)["scorer"]
    update_manifest(builtin_directory, scorer=scorer | {"int8_check": {"passed": False}})
    rows = [
        {"text": row["text"], "toxicity": int(row["label"] == "OFF")}
        for row in synthetic.generate_rows(200, 2)
    ]
    tuned = tmp_path / "tuned"
    run_comity("calibrate", BUILTIN, tiny.write_csv(tmp_path / "dev.csv", rows), "-o", tuned)
    merged, adapter = read_manifest(tuned), read_manifest(tuned / "adapter")
    assert merged["calibration"]
    assert merged["scorer"]["int8_check"]["posts"] > 0
    for key in "calibration", "threshold", "task_thresholds", "scorer":
        assert adapter[key] == merged[key]
    assert get_scores(tuned / "adapter", *TEXT_ARGS) == get_scores(tuned, *TEXT_ARGS)


@pytest.mark.parametrize("options", [[], ["--init", BUILTIN]])
def test_default_recipe_starts_from_the_toxicity_head(posts, tmp_path, options):
    settings = ["learning_rate=0", "cleaning=[]", "calibrate=false", "tune_decision=false"]
    model = tmp_path / "model"
    run_comity("train", posts, "-o", model, *SHORT_RUN, *options, *(f"--set={s}" for s in settings))
    expected = [row["scores"]["toxicity"]["1"] for row in get_json_lines("predict", *TEXT_ARGS)]
    actual = get_json_lines("predict", model, *TEXT_ARGS)
    assert list(actual[0]["labels"]) == ["label"]
    assert [row["score"] for row in actual] == pytest.approx(expected, abs=1e-4)


def test_lower_tiers_divide_the_toxicity_logit_and_have_distinct_rows(
    tiny_moderation_model, tmp_path
):
    run_comity("train", EXAMPLES, "-o", tmp_path / "model", *SHORT_RUN, "--set=learning_rate=0")
    rows = read_head_rows(tmp_path / "model")
    (benign,) = (row for name, row in rows.items() if name.startswith("NOT"))
    harmful = torch.stack([row - benign for name, row in rows.items() if name.startswith("HOF")])
    expected = read_head_rows(tiny_moderation_model)["toxicity"]
    assert torch.allclose(harmful[:, :-1].mean(0), expected[:-1], atol=1e-5)
    assert torch.allclose(harmful[:, -1].logsumexp(0), expected[-1], atol=1e-5)
    assert torch.pdist(harmful).min() > 0.01


def test_lora_starts_only_the_new_tasks_at_their_priors(tiny_moderation_model, tmp_path):
    rows = [
        {"text": text, "insult": int(index % 4 == 0), "spam": int(index < 4)}
        for index, text in enumerate(tiny.load_example_texts(40))
    ]
    file = tiny.write_csv(tmp_path / "tasks.csv", rows)
    settings = ["lora_rank=2", "learning_rate=0", "class_weights=none", "harmless_mentions=0"]
    settings += ["even_files=0", "even_kinds=0"]
    options = ["--dev=none", "--label-columns=insult,spam", *(f"--set={s}" for s in settings)]
    run_comity("train", file, "-o", tmp_path / "model", *SHORT_RUN, *options)
    head = read_head_rows(tmp_path / "model")
    assert torch.allclose(
        head["insult"], read_head_rows(tiny_moderation_model)["insult"], atol=1e-6
    )
    assert head["spam"][-1].item() == pytest.approx(math.log(5 / 37), abs=1e-4)


def test_only_an_explicit_init_keeps_the_other_tasks(tmp_path):
    rows = [
        {"text": row["text"], "insult": int(row["label"] == "OFF")}
        for row in synthetic.generate_rows(200, 1)
    ]
    file = tiny.write_csv(tmp_path / "insults.csv", rows)
    for name, options, task_count in ("new", [], 1), ("updated", ["--init", BUILTIN], 6):
        run_comity("train", file, "-o", tmp_path / name, *SHORT_RUN, *options)
        (row,) = get_json_lines("predict", tmp_path / name, "--text=a")
        assert len(row["labels"]) == task_count
    assert "unmask" in read_manifest(tmp_path / "new")["scorer"]["cleaning"]


def test_lora_from_the_builtin_model_saves_only_merged_weights(posts, tmp_path):
    result = run_comity("train", posts, "-o", tmp_path / "model", *SHORT_RUN, "--set=lora_rank=2")
    assert "Only the merged weights are saved" in result.stderr
    assert list_names(tmp_path / "model") & {"adapter", WEIGHTS_FILE} == {WEIGHTS_FILE}


def test_openai_categories_use_each_tasks_threshold(builtin_directory):
    thresholds = dict.fromkeys(tiny.MODERATION_TASKS, 0.999) | {"threat": 0.001}
    update_manifest(builtin_directory, threshold=0.999, task_thresholds=thresholds)
    with run_server(None) as server:
        assert not server.classify(TEXTS[0])[0]["flagged"]
        (result,) = server.request_json("/v1/moderations", {"input": TEXTS[0]})["results"]
    assert result["flagged"]
    flagged_categories = {name for name, value in result["categories"].items() if value}
    assert flagged_categories == {"harassment", "harassment/threatening"}


def test_server_warns_once_of_each_unknown_language(builtin_directory):
    origin = read_manifest(builtin_directory)["origin"]
    languages = {"trained": ["en", "ur-Latn"], "tested": ["de"]}
    update_manifest(builtin_directory, origin=origin | {"languages": languages})
    with run_server(None, "--threshold=0.5") as server:
        for tag in "EN-us", "de", "ur-Latn", "und", "private text", 7, "fi", "fi-FI", "ur":
            server.request_json(ANALYZE_PATH, make_analyze_request("a", languages=[tag]))
        server.request_json("/v1/classify", {"texts": ["a", "b"], "language": ["de", "sw"]})
        warnings = [line for line in server.read_log().splitlines() if "the language" in line]
    assert [line.split("'")[1] for line in warnings] == ["fi", "ur", "sw"]
