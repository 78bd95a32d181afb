"""The checkpoint that benchmarks share."""

from pathlib import Path

import torch
import transformers


def save_classifier(encoder: str, directory: Path) -> Path:
    """Saves `encoder` with a random head, as the checkpoint that all implementations load."""
    torch.manual_seed(1)
    transformers.AutoModelForSequenceClassification.from_pretrained(
        encoder, id2label={0: "NOT", 1: "HOF"}, label2id={"NOT": 0, "HOF": 1}
    ).save_pretrained(directory)
    transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(directory)
    return directory
