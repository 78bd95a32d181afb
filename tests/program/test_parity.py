"""The encoder, its gradients and its training steps against transformers and peft."""

import os
import re
import subprocess
from itertools import islice
from pathlib import Path

import peft
import pytest
import tiny
import torch
import transformers
from program import PROGRAM
from safetensors.torch import load_file, save_file

STEP_COUNT = 20
HUB_MODELS = [
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "google-bert/bert-base-uncased",
    "distilbert/distilbert-base-uncased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "albert/albert-base-v2",
    "answerdotai/ModernBERT-base",
]


def generate_batches(tokenizer, model, texts, batch_size):
    """Yields padded batches with seeded random labels."""
    generator = torch.Generator().manual_seed(2)
    num_labels = model.config.num_labels
    for step in range(STEP_COUNT):
        batch_texts = texts[step * batch_size : (step + 1) * batch_size]
        batch = tokenizer(
            batch_texts, padding=True, truncation=True, max_length=150, return_tensors="pt"
        )
        if model.config.problem_type == "multi_label_classification":
            batch["labels"] = torch.randint(
                2, (batch_size, num_labels), generator=generator
            ).float()
        else:
            batch["labels"] = torch.randint(num_labels, (batch_size,), generator=generator)
        yield batch


def get_trainable_parameters(model):
    """Returns them by name, without the name components that peft's wrappers add."""
    return {
        re.sub(r"^base_model\.model\.|(\.modules_to_save)?\.default", "", name): weight
        for name, weight in model.named_parameters()
        if weight.requires_grad
    }


def add_adapters(model, rank):
    """Adapts the same modules as Comity, and trains the head."""
    head = ["classifier", "pre_classifier", "pooler", "head"]
    targets = [
        name
        for name, module in model.named_modules()
        if isinstance(module, torch.nn.Linear) and re.search(r"\.\d+\.", name)
    ]
    config = peft.LoraConfig(r=rank, lora_alpha=12, target_modules=targets, modules_to_save=head)
    return tiny.randomize_adapters(peft.get_peft_model(model, config))


def run_network_probe(directory, model, batches, learning_rate, weight_decay, use_int16=False):
    num_labels = model.config.num_labels
    is_multi_label = batches[0]["labels"].is_floating_point()
    tensors = {
        "widths": torch.tensor([1] * num_labels if is_multi_label else [num_labels]),
        "rate": torch.tensor(learning_rate, dtype=torch.float64),
        "weight_decay": torch.tensor(weight_decay, dtype=torch.float64),
        "in_int16": torch.tensor(use_int16),
    }
    if isinstance(model, peft.PeftModel):
        tensors["lora_rank"] = torch.tensor(model.active_peft_config.r)
        tensors["lora_alpha"] = torch.tensor(model.active_peft_config.lora_alpha)
        tensors |= {name: x.detach() for name, x in get_trainable_parameters(model).items()}
    for step, batch in enumerate(batches):
        mask = batch["attention_mask"].bool()
        labels = batch["labels"].long().view(len(mask), -1)
        tensors[f"ids.{step}"] = batch["input_ids"][mask]
        tensors[f"offsets.{step}"] = torch.tensor([0, *mask.sum(1).cumsum(0)])
        tensors[f"allowed.{step}"] = (
            torch.nn.functional.one_hot(labels, 2 if is_multi_label else num_labels) > 0
        )
    save_file(tensors, directory / "batches")
    command = [
        PROGRAM.with_name("network_probe"),
        directory,
        directory / "batches",
        directory / "results",
    ]
    subprocess.run(command, check=True)
    return load_file(directory / "results")


def assert_same_training(
    directory, model, batches, learning_rate, weight_decay, gradient_tolerance=1e-4
):
    """`model` must be in eval mode, which disables dropout."""
    actual = run_network_probe(directory, model, batches, learning_rate, weight_decay)
    errors = {}

    first_output = model(**batches[0])
    first_output.loss.backward()
    errors["logits"] = (actual["logits"] - first_output.logits).abs().max().item()
    errors["gradients"] = max(
        (actual[f"gradient.{name}"] - weight.grad).abs().max().item()
        for name, weight in get_trainable_parameters(model).items()
    )

    groups = [
        {"params": [w for w in model.parameters() if w.dim() > 1], "weight_decay": weight_decay},
        {"params": [w for w in model.parameters() if w.dim() == 1], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, lr=learning_rate, fused=True)
    losses = []
    for batch in batches:
        optimizer.zero_grad()
        loss = model(**batch).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        losses.append(loss.item())
    errors["losses"] = (actual["losses"] - torch.tensor(losses)).abs().max().item()
    errors["words"] = (actual["words"] - model.get_input_embeddings().weight).abs().mean().item()

    print(errors)
    assert errors["logits"] < 1e-4
    assert errors["gradients"] < gradient_tolerance
    assert errors["losses"] < 1e-3
    assert errors["words"] < 1e-6


def save_hub_model(directory, name):
    """Saves the model `name`, and returns it with its tokenizer and the English posts."""
    torch.manual_seed(1)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name, num_labels=3)
    model.save_pretrained(directory)
    english_texts = [row["text"] for row in tiny.load_example_rows() if row["language"] == "en"]
    return model, transformers.AutoTokenizer.from_pretrained(name), english_texts


def assert_int16_is_close(directory, model, batches, learning_rate):
    batches = list(batches)
    fp32_results, int16_results = (
        run_network_probe(directory, model, batches, learning_rate, 0, x) for x in (False, True)
    )
    names = [name for name in fp32_results if name.startswith("gradient.")]
    fp32_gradients, int16_gradients = (
        torch.cat([x[name].flatten() for name in names]) for x in (fp32_results, int16_results)
    )
    errors = {
        "int16 gradients": (
            (int16_gradients - fp32_gradients).norm() / fp32_gradients.norm()
        ).item(),
        "int16 losses": (int16_results["losses"] - fp32_results["losses"]).abs().max().item(),
    }
    print(errors)
    # For comparison, fp16 matmul inputs change ALBERT's gradients by 4%, and bf16 by 29%.
    assert errors["int16 gradients"] < (0.05 if model.config.model_type == "albert" else 0.005)
    assert errors["int16 losses"] < 1e-3
    cpu_flags = set(Path("/proc/cpuinfo").read_text().split())
    supports_int16 = (
        {"avx512_vnni", "avx512_vbmi2"} <= cpu_flags
        if "avx512f" in cpu_flags
        else "avx2" in cpu_flags
    )
    assert errors["int16 gradients"] > 0 or not supports_int16


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        *((architecture, {}) for architecture in tiny.ARCHITECTURES),
        ("bert", {"problem_type": "multi_label_classification"}),
        ("bert", {"hidden_act": "relu", "hidden_size": 64, "num_attention_heads": 2}),
        # As in multilingual MiniLM, the first token of every post has the padding id.
        ("bert", {"pad_token_id": 2}),
        ("modernbert", {"classifier_pooling": "mean", "local_attention": 128}),
        (
            "modernbert",
            dict.fromkeys(("attention_bias", "mlp_bias", "norm_bias", "classifier_bias"), True),
        ),
    ],
    ids=str,
)
def test_tiny_checkpoint_training_matches_transformers(tmp_path, architecture, settings):
    model = tiny.save_classifier(tmp_path, architecture, labels="abc", **settings)
    texts = tiny.load_example_texts()
    # Texts that span several query blocks, and one with only special tokens.
    texts[:3] = [" ".join(texts[100:120]), " ".join(texts[120:123]), ""]
    batches = list(generate_batches(tiny.get_tokenizer(architecture), model, texts, batch_size=6))
    assert_same_training(tmp_path, model, batches, learning_rate=1e-3, weight_decay=0.5)


@pytest.mark.parametrize(
    ("architecture", "rank"),
    [*((architecture, 8) for architecture in tiny.ARCHITECTURES), ("bert", 3)],
)
def test_lora_training_matches_peft(tmp_path, architecture, rank):
    model = add_adapters(tiny.save_classifier(tmp_path, architecture, labels="abc"), rank)
    texts = tiny.load_example_texts()
    texts[:3] = [" ".join(texts[100:120]), " ".join(texts[120:123]), ""]
    batches = list(generate_batches(tiny.get_tokenizer(architecture), model, texts, batch_size=6))
    assert_same_training(tmp_path, model, batches, learning_rate=1e-3, weight_decay=0.5)


@pytest.mark.parametrize("lora_rank", [0, 8])
def test_int16_training_is_close_to_fp32(tmp_path, lora_rank):
    model = tiny.save_classifier(tmp_path, "bert", "abc", hidden_size=96, intermediate_size=192)
    if lora_rank:
        model = add_adapters(model, lora_rank)
    batches = generate_batches(
        tiny.get_tokenizer("bert"), model, tiny.load_example_texts(), batch_size=12
    )
    assert_int16_is_close(tmp_path, model, batches, learning_rate=1e-4)


@pytest.mark.skipif(not os.environ.get("COMITY_HUB_TESTS"), reason="COMITY_HUB_TESTS is not set")
@pytest.mark.parametrize("name", HUB_MODELS)
def test_hub_checkpoint_training_matches_transformers(tmp_path, name):
    model, tokenizer, english_texts = save_hub_model(tmp_path, name)
    if model.config.model_type == "modernbert":
        english_texts[0] = " ".join(english_texts[:20])  # Longer than the local attention window.
    batches = list(generate_batches(tokenizer, model, english_texts, batch_size=4))
    # ALBERT's gradients reach 17 here, and transformers' own differ by 1e-3 from those in float64.
    tolerance = 2e-3 if model.config.model_type == "albert" else 1e-4
    assert_same_training(tmp_path, model.eval(), batches, 1e-5, 0.0, gradient_tolerance=tolerance)


@pytest.mark.skipif(not os.environ.get("COMITY_HUB_TESTS"), reason="COMITY_HUB_TESTS is not set")
@pytest.mark.parametrize("name", HUB_MODELS)
def test_hub_checkpoint_int16_training_is_close_to_fp32(tmp_path, name):
    model, tokenizer, english_texts = save_hub_model(tmp_path, name)
    assert_int16_is_close(
        tmp_path, model, islice(generate_batches(tokenizer, model, english_texts, 16), 2), 1e-5
    )
