"""Writes a seed corpus of small valid inputs for each fuzz target: seeds.py DIRECTORY."""

import gzip
import io
import json
import sys
import tempfile
import zipfile
from pathlib import Path

import openpyxl
import safetensors.torch
import sentencepiece
import tokenizers
import torch
from tokenizers import AddedToken, Regex, models, processors, trainers
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

ROOT = Path(__file__).resolve().parents[2]
FIXTURE_MODEL = ROOT / "tests/program/format-1/model"
POSTS = [
    "You are an idiot.  Isn't it ``so'', 1,000 times? <s> [SEP]",
    "RT @user: #NoWay https://example.org/a?b=1 &amp; &#105;d&#x69;ot :-) 😊🖕 👩\u200d💻 🇩🇪",
    "y o u i.d.i.o.t 1d10t idiooooot f*ck ｉｄｉｏｔ id\u200biot i\u0336d\u0336 \u0456d\u043et",
    "अपने में। ශ්\u200dරී தமிழ் 中文 각 e\u0301 Straße z.B. İ ﬁ\r\n",
]
MARKUP_POSTS = [
    '<blockquote>a</blockquote><p class="x">id<b>io</b>t<!-- b --><img alt=c hidden/></p>',
    "[quote=Sam]a[/quote] [url=https://example.org]id[b]io[/b]t[/url] [list][*]b[/list]",
    '> a\n# b\n- **id**iot lo_ser_ ||c|| >!d!< `e` f**k \\* ![g](https://example.org/(h) "i")',
]


def pack_directory(files):
    """Packs `files`, a mapping of names to contents, into one fuzz input."""

    def encode_content(content):
        text = json.dumps(content) if isinstance(content, dict) else content
        return text.encode() if isinstance(text, str) else text

    return b"".join(
        b"\n@@@ %b\n%b" % (name.encode(), encode_content(c)) for name, c in files.items()
    )


def train_sentencepiece(**settings):
    model = io.BytesIO()
    with tempfile.NamedTemporaryFile("w") as rules:
        rules.write("FF49\t69\nFB01\t66 69\n65 301\tE9\n200B\t\n")
        rules.flush()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(POSTS[:1]),
            model_writer=model,
            vocab_size=40,
            hard_vocab_limit=False,
            normalization_rule_tsv=rules.name,
            minloglevel=2,
            **settings,
        )
    return model.getvalue()


def train_tokenizer(model, trainer, normalizers, pre_tokenizers):
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.normalizer, tokenizer.pre_tokenizer = (
        norm.Sequence(normalizers),
        pre.Sequence(pre_tokenizers),
    )
    special_tokens = ["<s>", "<pad>", "</s>", "<unk>"]
    tokenizer.train_from_iterator(
        POSTS[:1], trainer(special_tokens=special_tokens, show_progress=False)
    )
    tokenizer.add_tokens([AddedToken("idiot", single_word=True, lstrip=True, rstrip=True)])
    template = processors.TemplateProcessing("<s> $A </s>", None, [("<s>", 0), ("</s>", 2)])
    tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), template])
    return json.loads(tokenizer.to_str())


def generate_tokenizer_files():
    wordpiece = train_tokenizer(
        models.WordPiece(unk_token="<unk>"),
        trainers.WordPieceTrainer,
        [norm.BertNormalizer(), norm.NFKC()],
        [pre.BertPreTokenizer()],
    )
    bpe = train_tokenizer(
        models.BPE(unk_token="<unk>"), trainers.BpeTrainer, [norm.NFC()], [pre.ByteLevel()]
    )
    unigram = train_tokenizer(
        models.Unigram(),
        lambda **settings: trainers.UnigramTrainer(unk_token="<unk>", **settings),
        [norm.Replace(Regex(" {2,}"), " "), norm.Strip(), norm.NFD(), norm.StripAccents()],
        [pre.Whitespace(), pre.Metaspace()],
    )
    options = {
        "added_tokens_decoder": {"3": {"content": "<unk>", "special": True}},
        "extra_special_tokens": ["<pad>"],
        "cls_token": {"content": "<s>"},
        "sep_token": "</s>",
        "unk_token": "<unk>",
    }
    for tokenizer_json, architecture in (
        (wordpiece, "Bert"),
        (bpe, "Roberta"),
        (unigram, "XLMRoberta"),
    ):
        yield {"tokenizer.json": tokenizer_json}
        class_config = {"tokenizer_class": f"{architecture}Tokenizer"}
        yield {"tokenizer.json": tokenizer_json, "tokenizer_config.json": options | class_config}
    yield {
        "vocab.txt": "\n".join(wordpiece["model"]["vocab"]),
        "special_tokens_map.json": options,
        "added_tokens.json": {"so": 90},
        "config.json": {"model_type": "bert"},
    }
    merges = "\n".join(map(" ".join, bpe["model"]["merges"]))
    yield {"vocab.json": bpe["model"]["vocab"], "merges.txt": merges}
    yield {"sentencepiece.bpe.model": train_sentencepiece()}
    yield {"spiece.model": train_sentencepiece(control_symbols="[CLS],[SEP]")}
    vocabulary = {"</s>": 0, "<unk>": 1, ">>de<<": 2, "▁": 3, "i": 4}
    yield {"source.spm": train_sentencepiece(), "vocab.json": vocabulary}


def make_tokenizer_seeds():
    return [
        pack_directory(files | {"post": " ".join(POSTS)}) for files in generate_tokenizer_files()
    ]


def make_post_seeds():
    return [text.encode() for text in (*POSTS, *MARKUP_POSTS, "word " * 45 + "end. Next.")]


def make_weights_seeds():
    dense = {"a": torch.ones(2, 3), "b": torch.arange(3), "c": torch.ones(0, 2).half()}
    views = {"d": dense["a"].t()[1:], "e": torch.nn.Parameter(torch.ones(1).expand(4))}
    files = [("model.safetensors", safetensors.torch.save(dense, {"format": "pt"}))]
    for zipped in True, False:
        torch.save(dense | views, saved := io.BytesIO(), _use_new_zipfile_serialization=zipped)
        files.append(("pytorch_model.bin", saved.getvalue()))
    index = {"weight_map": {"a": "shard", "b": "shard"}}
    shards = {"model.safetensors.index.json": index, "shard": files[0][1]}
    return [*(pack_directory({name: saved}) for name, saved in files), pack_directory(shards)]


def make_model_seeds():
    def read_model_files(path):
        """Parses the JSON files to minify them, and drops the members' provenance."""
        files = {"post": POSTS[0]}
        for file in [*path.rglob("*.json"), *path.rglob("*.bin"), *path.rglob("*.safetensors")]:
            content = json.loads(file.read_text()) if file.suffix == ".json" else file.read_bytes()
            if file.name == "comity.json" and file.parent != path:
                content["origin"] = None
            files[str(file.relative_to(path))] = content
        return files

    directories = [
        read_model_files(manifest.parent) for manifest in sorted(FIXTURE_MODEL.rglob("comity.json"))
    ]
    pretrained = read_model_files(FIXTURE_MODEL / "member-2/member-1")
    del pretrained["comity.json"]
    calibrated = read_model_files(FIXTURE_MODEL / "member-2/member-2")
    groups = calibrated["comity.json"]["labels"]["groups"]
    calibrated["comity.json"] |= {
        "calibration": [{"temperature": 2, "biases": [1] * len(g["combinations"])} for g in groups],
        "offsets": [
            [1] * len(task["labels"]) for task in calibrated["comity.json"]["labels"]["tasks"]
        ],
        "old_scale": [[0, 0], [0.5, 0.7], [1, 1]],
    }
    module = "base_model.model.bert.encoder.layer.0.attention.self.query"
    adapter = {f"base/{name}": content for name, content in pretrained.items()} | {
        "post": POSTS[0],
        "adapter_config.json": {
            "peft_type": "LORA",
            "r": 2,
            "lora_alpha": 4,
            "use_rslora": False,
            "alpha_pattern": {"layer.0.*query": 2},
        },
        "adapter_model.safetensors": safetensors.torch.save(
            {
                f"{module}.lora_A.weight": torch.ones(2, 8),
                f"{module}.lora_B.weight": torch.ones(8, 2),
            }
        ),
    }
    return map(pack_directory, [*directories, pretrained, calibrated, adapter])


def make_policy_seeds():
    policy = """ignore_quotes = true
allow_terms = ["kill the child process", '''中文''']  # A comment.
block_terms = ["idiot", "kill", 'an.example']
[thresholds]
score = { review = 0.5, remove = 0.9 }
"threat:1".review = 0.1
[languages.pt-BR]
score = {}
[communities.gaming]
toxic = { remove = 0.5 }
"""
    files = {"policy": policy, "language": "pt_br", "community": "Gaming"}
    for post in (*POSTS, *MARKUP_POSTS):
        yield pack_directory(files | {"post": f"{post} Kill the child-process."})


def make_mixture_seeds():
    mixture = """tasks = ["toxicity", "threat", { name = "kind", labels = ["none", "rude"] }]
implies = { threat = "toxicity" }
dev_fraction = 0.5
[[source]]
name = "a"
path = "a.csv"
language_column = "lang"
drop = { lang = ["fr"] }
labels.toxicity = { column = "verdict", values = { removed = 1, kept = 0, pending = "unknown" } }
[[source]]
name = "b"
path = ["b.jsonl"]
weight = 2.5
max_rows = 2
labels.threat = { column = "votes", total = "raters" }
"""
    rows = ["you idiot,removed,en", "thank you,kept,de", "go home,pending,", "bonjour,kept,fr"]
    records = [{"text": text, "votes": 2, "raters": 3} for text in ("you idiot", *POSTS)]
    yield pack_directory(
        {
            "mixture": mixture,
            "a.csv": "\n".join(["text,verdict,lang", *rows]),
            "b.jsonl": "\n".join(map(json.dumps, records)),
        }
    )


def make_recipe_seeds():
    for file in sorted(ROOT.glob("recipes/*.toml")):
        lines = [line for line in file.read_text().split("\n") if not line.startswith("#")]
        for assignment in "warmup=.5", "train_layers=9-12", 'encoder=["a", 1]':
            yield pack_directory({"recipe": "\n".join(lines), "set": assignment})


def make_request_seeds():
    call = (
        "--b\nContent-ID: <a +\n 1>\n\nPOST /v1alpha1/comments%3Aanalyze?a&key=%41 HTTP/1.1\n"
        'Host: a\n\n{"comment": {"text": "a\\ud83d \\ud83d\\ude00"}, "do_not_store": "true"}\n'
    )
    batch = f"{call}{call}--b--\n"
    yield f"multipart/mixed; boundary=b\n{batch}".encode()
    yield ('multipart/mixed; a=1; Boundary="b"\n' + batch.replace("\n", "\r\n")).encode()


def make_table_seeds():
    csv = 'id,text,label\n007,"a ""b"",\nc d",OFF\n8,you are fine,NOT\n\n9,null,NOT\n'
    workbook = openpyxl.Workbook()
    for row in ["Posts"], ["id", "text", "label"], [1.5e18, "you idiot", True], [2, "=A1", None]:
        workbook.active.append(row)
    workbook.create_sheet("Notes").append(["a"])
    workbook.save(compressed := io.BytesIO())
    with (
        zipfile.ZipFile(compressed) as source,
        zipfile.ZipFile(uncompressed := io.BytesIO(), "w") as target,
    ):
        for name in source.namelist():
            if "theme" not in name and "docProps" not in name:
                target.writestr(name, source.read(name))
    files = [
        (".csv", csv),
        (".csv", "\ufeffMy posts\r\n" + csv.replace(",", ";").replace("\n", "\r\n")),
        (".csv", csv.encode("utf-16")),
        (".csv.gz", gzip.compress(csv.encode())),
        (".tsv", '"you people\tOFF\nfine by me\tNOT\ngo home"\tOFF\n'),
        (".txt", "\n".join(POSTS)),
        (".jsonl", '{"id": 1e3, "a": {"text": "b \\ud83d"}, "tags": [1, null]}\n{"text": "c"}\n'),
        (".json", '[\n {"id": 1, "text": "a \\"]", "replies": [{"text": "b c"}]},\n {"id": 2}\n]'),
        (".txt", '["you idiot", null, "a \\\\"]'),
        (".json", '{"n": 2, "data": {"tags": ["a"], "comments": [{"body": "b c"}, {"body": 1}]}}'),
        (".jsonl", '{"data": [{"text": "a b"}, {"text": "c"}]}\n{"data": null, "x": [[1]]}\n'),
        (".xlsx", uncompressed.getvalue()),
    ]
    nested = {"data": {"posts": [{"text": "a b"}], "replies": [{"text": "c d"}, {"text": "e"}]}}
    return [
        *(pack_directory({name: content}) for name, content in files),
        pack_directory({".json": nested, "records": "data.replies"}),
        pack_directory({".csv": b'id,text\n1,a b\n2,c,d\n3,\xff\n4,"e\n5,f g\n'}),
    ]


if __name__ == "__main__":
    targets = {
        "tokenizer": make_tokenizer_seeds,
        "post": make_post_seeds,
        "weights": make_weights_seeds,
        "model": make_model_seeds,
        "recipe": make_recipe_seeds,
        "request": make_request_seeds,
        "table": make_table_seeds,
        "mixture": make_mixture_seeds,
        "policy": make_policy_seeds,
    }
    for name, inputs in {name: list(make()) for name, make in targets.items()}.items():
        (corpus := Path(sys.argv[1]) / name).mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(inputs):
            (corpus / f"seed-{index}").write_bytes(seed)
