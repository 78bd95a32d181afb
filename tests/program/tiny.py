"""Tiny random checkpoints of each supported architecture, written by transformers."""

import collections
import csv
import functools

import tokenizers
import torch
import transformers
from program import EXAMPLES
from tokenizers import models, normalizers, pre_tokenizers, processors, trainers

ARCHITECTURES = ["bert", "distilbert", "roberta", "xlm-roberta", "albert", "modernbert"]
MODERATION_TASKS = (
    "toxicity",
    "insult",
    "profanity",
    "threat",
    "identity_attack",
    "sexual_explicit",
)


@functools.cache
def load_example_rows():
    with EXAMPLES.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def load_example_texts(count=None):
    return [row["text"] for row in load_example_rows()[:count]]


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def build_wordpiece_tokenizer(special_tokens):
    """Builds a deterministic vocabulary; `WordPieceTrainer` breaks ties at random."""
    normalizer = normalizers.BertNormalizer(strip_accents=False)
    pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    text = normalizer.normalize_str(" ".join(load_example_texts()))
    word_counts = collections.Counter(word for word, _ in pre_tokenizer.pre_tokenize_str(text))
    letters = sorted({letter for word in word_counts for letter in word})
    pieces = [*special_tokens, *letters, *(f"##{letter}" for letter in letters)]
    pieces += [word for word, _ in word_counts.most_common() if len(word) > 1]
    backend = tokenizers.Tokenizer(models.WordPiece({piece: i for i, piece in enumerate(pieces)}))
    backend.normalizer, backend.pre_tokenizer = normalizer, pre_tokenizer
    backend.add_special_tokens(special_tokens)
    return backend


@functools.cache
def get_tokenizer(architecture):
    """Returns a tokenizer of the architecture's type, trained on the example posts."""
    if architecture in ("bert", "distilbert"):
        cls_token, sep_token, pad_token, unk_token = "[CLS]", "[SEP]", "[PAD]", "[UNK]"
        backend = build_wordpiece_tokenizer([pad_token, unk_token, cls_token, sep_token])
    else:
        cls_token, pad_token, sep_token, unk_token = special_tokens = [
            "<s>",
            "<pad>",
            "</s>",
            "<unk>",
        ]
        if architecture in ("roberta", "modernbert"):
            backend = tokenizers.Tokenizer(models.BPE())
            if architecture == "modernbert":
                backend.normalizer = normalizers.NFC()
            backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
            alphabet = pre_tokenizers.ByteLevel.alphabet()
            trainer = trainers.BpeTrainer(
                vocab_size=2000, special_tokens=special_tokens, initial_alphabet=alphabet
            )
        else:
            backend = tokenizers.Tokenizer(models.Unigram())
            backend.pre_tokenizer = pre_tokenizers.Metaspace()
            trainer = trainers.UnigramTrainer(
                vocab_size=2000, special_tokens=special_tokens, unk_token=unk_token
            )
        trainer.show_progress = False
        backend.train_from_iterator(load_example_texts(), trainer)
    backend.post_processor = processors.TemplateProcessing(
        f"{cls_token} $A {sep_token}",
        special_tokens=[(t, backend.token_to_id(t)) for t in (cls_token, sep_token)],
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        cls_token=cls_token,
        sep_token=sep_token,
        pad_token=pad_token,
        unk_token=unk_token,
    )


def make_config(architecture, **settings):
    """Head size 12 and hidden size 36 are not multiples of the SIMD width; 80 is."""
    if architecture == "distilbert":
        shape = {"dim": 36, "hidden_dim": 80, "n_layers": 3, "n_heads": 3}
    else:
        shape = {
            "hidden_size": 36,
            "intermediate_size": 80,
            "num_hidden_layers": 3,
            "num_attention_heads": 3,
        }
    if architecture == "albert":
        shape |= {"embedding_size": 20, "num_hidden_groups": 2, "inner_group_num": 2}
    tokenizer = get_tokenizer(architecture)
    if architecture == "modernbert":
        # Most posts are longer than this window.
        shape["local_attention"] = 10
        shape |= dict.fromkeys(("bos_token_id", "cls_token_id"), tokenizer.cls_token_id)
        shape |= dict.fromkeys(("eos_token_id", "sep_token_id"), tokenizer.sep_token_id)
    shape |= {
        "vocab_size": len(tokenizer),
        "pad_token_id": tokenizer.pad_token_id,
        "max_position_embeddings": 160,
    }
    return transformers.AutoConfig.for_model(architecture, **(shape | settings))


def save_classifier(directory, architecture="bert", labels=("NOT", "OFF"), **settings):
    """Saves and returns a classifier with noise added to every parameter, biases included."""
    torch.manual_seed(1)
    model = transformers.AutoModelForSequenceClassification.from_config(
        make_config(architecture, id2label=dict(enumerate(labels)), **settings)
    )
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.15 * torch.randn_like(weight)
    model.save_pretrained(directory)
    get_tokenizer(architecture).save_pretrained(directory)
    return model.eval()


def save_encoder(directory, architecture="bert", **settings):
    """Saves an encoder without a classification head, and returns `directory`."""
    torch.manual_seed(1)
    transformers.AutoModel.from_config(make_config(architecture, **settings)).save_pretrained(
        directory
    )
    get_tokenizer(architecture).save_pretrained(directory)
    return directory


def randomize_adapters(model):
    """Randomizes a peft model's adapters, which start with no effect, and returns it."""
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if "lora_" in name:
                weight.copy_(0.1 * torch.randn_like(weight))
    return model.eval()
