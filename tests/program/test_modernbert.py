"""ModernBERT's configuration against transformers. test_parity.py compares its gradients."""

import json
from pathlib import Path

import pytest
import tiny
import torch
import transformers
from program import EXAMPLES, get_json_lines, get_usage_error, run_comity

TEXTS = tiny.load_example_texts(8)


def update_config(directory: Path, settings: dict[str, object]) -> None:
    """Replaces the keys of transformers 5 for layer types and rotary positions with `settings`."""
    file = directory / "config.json"
    config = json.loads(file.read_text())
    for key in ("layer_types", "rope_parameters", "global_attn_every_n_layers"):
        config.pop(key, None)
    file.write_text(json.dumps(config | settings))


@pytest.mark.parametrize(
    "settings",
    [
        {
            "global_attn_every_n_layers": 2,
            "global_rope_theta": 500.0,
            "local_rope_theta": 20.0,
            "position_embedding_type": "sans_pos",
        },
        {
            "layer_types": ["sliding_attention", "full_attention", "full_attention"],
            "rope_parameters": {
                "full_attention": {"rope_type": "default", "rope_theta": 20.0},
                "sliding_attention": {"rope_type": "default", "rope_theta": 500.0},
            },
            "local_attention": 5,
            "classifier_activation": "relu",
        },
    ],
    ids=["transformers-4", "transformers-5"],
)
def test_config_keys_give_the_scores_of_transformers(
    tmp_path: Path, settings: dict[str, object]
) -> None:
    tiny.save_classifier(tmp_path, "modernbert")
    update_config(tmp_path, settings)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path)
    batch = tiny.get_tokenizer("modernbert")(TEXTS, padding=True, return_tensors="pt")
    expected = model(**batch).logits.softmax(1)[:, 1].tolist()
    predictions = get_json_lines(
        "predict", tmp_path, "--no-unmask", *(f"--text={text}" for text in TEXTS)
    )
    assert [x["score"] for x in predictions] == pytest.approx(expected, abs=1e-5)


def test_unsupported_config_is_a_usage_error_that_names_the_key(tmp_path: Path) -> None:
    tiny.save_classifier(tmp_path, "modernbert")
    original = (tmp_path / "config.json").read_text()
    cases: list[tuple[dict[str, object], str]] = [
        ({"rope_scaling": {"rope_type": "yarn"}}, "rope_type 'yarn'"),
        ({"global_rope_theta": 0}, "rope_theta = 0"),
        ({"layer_types": ["full_attention"]}, "1 layer_types"),
        ({"layer_types": ["linear_attention"] * 3}, "'linear_attention' in layer_types"),
        ({"classifier_pooling": "max"}, "classifier_pooling = 'max'"),
        ({"num_attention_heads": 4}, "head size of 9"),
    ]
    for settings, expected_message in cases:
        (tmp_path / "config.json").write_text(original)
        update_config(tmp_path, settings)
        assert expected_message in get_usage_error("predict", tmp_path, "--text=hello")


def test_truncated_encoder_loads_in_transformers(tmp_path: Path) -> None:
    encoder = tiny.save_encoder(tmp_path / "encoder", "modernbert")
    output_directory = tmp_path / "model"
    settings = ["--recipe=plain", "--max-steps=1", "--dev=none", "--set=encoder_layers=2"]
    run_comity("train", EXAMPLES, "-o", output_directory, "--encoder", encoder, *settings)
    model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
        output_directory, output_loading_info=True
    )
    assert model.config.layer_types == ["full_attention", "sliding_attention"]
    assert not report["missing_keys"]
    assert not report["unexpected_keys"]
    assert torch.allclose(model.head.norm.weight, torch.ones(36), atol=0.01)
