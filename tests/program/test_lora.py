"""LoRA training, and the exchange of adapters with peft."""

import json
import math
import shutil

import peft
import pytest
import tiny
import torch
import transformers
from fake_hub import COMMIT, REPO_ID, FakeHub
from model_directory import list_names, predict_texts, read_files
from program import EXAMPLES, get_json_lines, get_usage_error, run_comity
from safetensors.torch import load_file

SETTINGS = ["--max-steps=20", "--set=lora_rank=4", "--set=learning_rate=3e-3", "--force"]
TEXTS = tiny.load_example_texts(12)


def tokenize_texts(architecture):
    return tiny.get_tokenizer(architecture)(TEXTS, padding=True, return_tensors="pt")


def get_scores(directory):
    return [prediction["score"] for prediction in predict_texts(directory, TEXTS)]


def update_adapter_config(directory, **settings):
    file = directory / "adapter_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))


def save_peft_adapter(directory, architecture="bert", safe_serialization=True, **settings):
    """Saves `directory`/base and `directory`/adapter, and returns peft's scores of TEXTS."""
    tiny.save_classifier(directory / "base", architecture)
    base = transformers.AutoModelForSequenceClassification.from_pretrained(directory / "base")
    model = peft.get_peft_model(base, peft.LoraConfig(task_type="SEQ_CLS", **settings))
    with torch.no_grad():
        for weight in model.parameters():
            if weight.requires_grad:
                weight += 0.05 * torch.randn_like(weight)
    model.save_pretrained(directory / "adapter", safe_serialization=safe_serialization)
    return model.eval()(**tokenize_texts(architecture)).logits.softmax(1)[:, 1].tolist()


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        *((architecture, []) for architecture in tiny.ARCHITECTURES),
        ("bert", ["--set=encoder_layers=2", "--set=train_layers=2-", "--set=lora_alpha=2.5"]),
    ],
    ids=str,
)
def test_saved_adapter_gives_the_merged_logits_in_peft(
    make_train_args, tmp_path, architecture, settings
):
    encoder = tiny.save_encoder(tmp_path / "encoder", architecture)
    run_comity(*make_train_args(*SETTINGS, *settings, initial_model=encoder))
    adapter = tmp_path / "model/adapter"

    load_classifier = transformers.AutoModelForSequenceClassification.from_pretrained
    base = load_classifier(encoder, config=transformers.AutoConfig.from_pretrained(adapter))
    model = peft.PeftModel.from_pretrained(base, adapter)
    batch = tokenize_texts(architecture)
    expected = load_classifier(tmp_path / "model")(**batch).logits
    assert (model(**batch).logits - expected).abs().max() < 1e-4

    tensors = load_file(adapter / "adapter_model.safetensors")
    assert (
        tensors.keys() == peft.get_peft_model_state_dict(model, save_embedding_layers=False).keys()
    )
    assert all(tensor.any() for name, tensor in tensors.items() if "lora_B" in name)


@pytest.mark.parametrize("head", ["standard", "mean", "last_four", "text_cnn"])
def test_adapter_directory_scores_as_the_merged_model(make_train_args, tmp_path, head):
    encoder = tiny.save_encoder(tmp_path / "encoder", num_hidden_layers=4)
    settings = [f"--set=head={head}", "--set=calibrate=true", "--set=cleaning=lowercase"]
    run_comity(*make_train_args(*SETTINGS, *settings, initial_model=encoder))
    adapter = shutil.move(tmp_path / "model/adapter", tmp_path / "adapter")
    assert "model.safetensors" not in list_names(adapter)
    expected = get_scores(tmp_path / "model")
    assert get_scores(adapter) == pytest.approx(expected, abs=1e-4)

    encoder.rename(tmp_path / "moved")
    assert get_scores(tmp_path / "model") == expected
    assert "base_model_name_or_path" in get_usage_error("predict", adapter, "--text=hello")


def test_adapter_of_another_head_loads_onto_the_bare_encoder(make_train_args, tmp_path, encoder):
    run_comity(*make_train_args(*SETTINGS, "--set=head=mean"))
    base = transformers.AutoModel.from_pretrained(encoder)
    model = peft.PeftModel.from_pretrained(base, tmp_path / "model/adapter")
    merged = transformers.AutoModel.from_pretrained(tmp_path / "model")
    actual, expected = (x(**tokenize_texts("bert")).last_hidden_state for x in (model, merged))
    assert (actual - expected).abs().max() < 1e-4


def test_adapter_replaces_a_member_of_a_blend(make_train_args, tmp_path):
    run_comity(*make_train_args(*SETTINGS, "--set=ngrams=true"))
    expected = get_scores(tmp_path / "model")
    member = tmp_path / "model/member-1"
    shutil.move(member / "adapter", tmp_path / "adapter")
    shutil.rmtree(member)
    shutil.move(tmp_path / "adapter", member)
    assert get_scores(tmp_path / "model") == pytest.approx(expected, abs=1e-4)


def test_adapter_pins_the_hub_commit_of_its_base(make_train_args, tmp_path, encoder, monkeypatch):
    hub = FakeHub(read_files(encoder))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    adapter = tmp_path / "model/adapter"
    try:
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "first_cache"))
        run_comity(*make_train_args(*SETTINGS, initial_model=REPO_ID))
        hub.requests.clear()
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "second_cache"))
        assert get_scores(adapter) == pytest.approx(get_scores(tmp_path / "model"), abs=1e-4)
    finally:
        hub.stop()
    config = json.loads((adapter / "adapter_config.json").read_text())
    assert (config["base_model_name_or_path"], config["revision"]) == (REPO_ID, COMMIT)
    assert hub.requests
    assert all(COMMIT in x.path or x.path == "/storage" for x in hub.requests)


def test_adapter_records_no_absolute_path_and_moves_with_its_base(make_train_args, tmp_path):
    project = tmp_path / "project"
    encoder = tiny.save_encoder(project / "encoder")
    run_comity(*make_train_args(*SETTINGS, output="project/model", initial_model=encoder))
    run_comity("export", project / "model", "-o", project / "exports/model")
    expected = get_scores(project / "model")

    moved = project.rename(tmp_path / "moved")
    assert not any(bytes(tmp_path) in contents for contents in read_files(moved).values())
    for name, base_path in ("model", "../../encoder"), ("exports/model", "../../../encoder"):
        adapter = moved / name / "adapter"
        config = json.loads((adapter / "adapter_config.json").read_text())
        assert config["base_model_name_or_path"] == base_path
        assert get_scores(adapter) == pytest.approx(expected, abs=1e-4)


def test_only_a_base_that_stays_accessible_gets_an_adapter(make_train_args, tmp_path, monkeypatch):
    model = tmp_path / "model"
    run_comity(*make_train_args(*SETTINGS, "--set=ngrams=true"))

    def continue_training(initial_model, output):
        options = ["--init", initial_model, "-o", output, "--max-steps=2", "--set=lora_rank=4"]
        return run_comity("train", EXAMPLES, *options, "--force").stderr

    continue_training(model, tmp_path / "separate")
    member = tmp_path / "separate/member-1"
    assert get_scores(member / "adapter") == pytest.approx(get_scores(member), abs=1e-4)

    hub = FakeHub(read_files(model))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    try:
        assert "subdirectory of a hub model" in continue_training(REPO_ID, tmp_path / "from_hub")
    finally:
        hub.stop()
    assert "replaces the base model" in continue_training(model, model)
    for directory in tmp_path / "from_hub", model:
        assert "adapter" not in list_names(directory / "member-1")
        assert len(get_scores(directory)) == len(TEXTS)


def test_adapter_is_rejected_over_different_weights(make_train_args, tmp_path):
    run_comity(*make_train_args(*SETTINGS))
    adapter = tmp_path / "model/adapter"
    update_adapter_config(adapter, base_model_name_or_path=str(tmp_path / "model"))
    assert "different weights" in get_usage_error("predict", adapter, "--text=hello")


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        *((name, {"target_modules": "all-linear"}) for name in ("bert", "roberta", "albert")),
        ("modernbert", {"target_modules": ["Wqkv", "Wi", "Wo"]}),
        ("distilbert", {"target_modules": ["q_lin", "lin2"], "bias": "lora_only"}),
        ("bert", {"use_rslora": True, "r": 4, "lora_alpha": 16, "bias": "all"}),
        ("bert", {"rank_pattern": {"value": 2}, "alpha_pattern": {r"1\..*query": 40}}),
        ("bert", {"layers_to_transform": [1], "modules_to_save": ["pooler", "LayerNorm"]}),
        ("bert", {"target_modules": ["word_embeddings", "key"]}),
        ("xlm-roberta", {"safe_serialization": False}),
    ],
    ids=str,
)
def test_peft_adapter_gives_the_scores_of_peft(tmp_path, architecture, settings):
    expected = save_peft_adapter(tmp_path, architecture, **settings)
    predictions = get_json_lines(
        "predict", tmp_path / "adapter", "--no-unmask", *(f"--text={text}" for text in TEXTS)
    )
    assert [x["score"] for x in predictions] == pytest.approx(expected, abs=1e-4)


def test_training_starts_from_a_peft_adapter(make_train_args, tmp_path):
    save_peft_adapter(tmp_path)
    run_comity(*make_train_args(*SETTINGS, initial_model=tmp_path / "adapter"))
    expected = get_scores(tmp_path / "model")
    assert get_scores(tmp_path / "model/adapter") == pytest.approx(expected, abs=1e-4)


def test_unsupported_or_inconsistent_adapter_is_a_usage_error(tmp_path):
    save_peft_adapter(tmp_path)
    tiny.save_classifier(tmp_path / "wider", hidden_size=48)
    tiny.save_classifier(tmp_path / "shallower", num_hidden_layers=1)
    adapter = tmp_path / "adapter"
    original = (adapter / "adapter_config.json").read_text()
    for key, value, expected_message in [
        ("use_dora", True, "use_dora = true"),
        ("peft_type", "IA3", 'peft_type = "IA3"'),
        ("init_lora_weights", "pissa", 'init_lora_weights = "pissa"'),
        ("r", 5, "rank 5"),
        ("alpha_pattern", {"(": 1}, "regular expression"),
        ("base_model_name_or_path", None, "has no base_model_name_or_path"),
        ("base_model_name_or_path", str(adapter), "cycle"),
        ("base_model_name_or_path", str(tmp_path / "wider"), "has the shape"),
        ("base_model_name_or_path", str(tmp_path / "shallower"), "has no tensor"),
    ]:
        (adapter / "adapter_config.json").write_text(original)
        update_adapter_config(adapter, **{key: value})
        assert expected_message in get_usage_error("predict", adapter, "--text=hello")


def test_new_head_starts_at_the_class_priors(make_train_args, tmp_path):
    texts = tiny.load_example_texts(40)
    rows = [
        {"text": text, "common": index % 2, "rare": int(index < 4), "soft": 0.25 + index % 2 / 2}
        for index, text in enumerate(texts)
    ]
    posts = tmp_path / "posts.jsonl"
    posts.write_text("".join(json.dumps(row) + "\n" for row in rows))
    settings = ["--max-steps=1", "--set=lora_rank=4", "--set=learning_rate=1e-9", "--dev=none"]
    run_comity(*make_train_args(*settings, "--label-columns=common,rare,soft", posts=posts))

    biases = load_file(tmp_path / "model/model.safetensors")["classifier.bias"]
    assert biases.tolist() == pytest.approx([0, math.log(5 / 37), 0], abs=1e-4)
