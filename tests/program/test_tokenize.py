"""`comity tokenize` against Hugging Face, with tiny tokenizers trained on the example posts."""

import base64
import csv
import io
import json
import random
import tempfile
from pathlib import Path

import pytest
import sentencepiece
import tiny
import tokenizers
import transformers
from program import EXAMPLES, get_json_lines, get_usage_error, run_comity
from tokenizers import AddedToken, Regex, models
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre
from transformers import AutoTokenizer

FRAGMENTS = [
    *" \t\n\r\x0b\x1f\x7f\x85\xa0\xad\u2003\u2028\u3000\u200b\u200c\u200d\ufe0f\ufffd\ue000",
    *"\u0301\u0308\u0323\u0327\u0345\u093c\u093f\u094d\u0600\u1885\u1734\u1100\u1161\u11a8",
    *"aeAEIİßẞΣéÅªǅﬁｉｶﾞ™½²٣5_-.,!?'`#$\"\\▁कक़।த각中\uf900\U0002b820😊👩🏽🇩🇪\U0001f9e0",
    *["  ", "   ", "\r\n", "'s", "'ll", "'T", "''", "``", "##", "1,", "nnn", "x" * 101],
    *["you", " the ", "Idiot", "nicht", "नहीं"],
]


def make_random_texts(fragments=FRAGMENTS, count=1500):
    """Returns strings of `fragments` (normalization edge cases) and random code points."""
    rng = random.Random(1)

    def draw_fragment():
        if rng.random() < 0.85:
            return rng.choice(fragments)
        return chr(rng.choice([rng.randrange(1, 0x3400), rng.randrange(0xF900, 0x20000)]))

    return ["".join(draw_fragment() for _ in range(rng.randrange(16))) for _ in range(count)]


def tokenize_with_comity(directory, texts):
    with tempfile.TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory) / "posts.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = [("id", "text"), *enumerate(texts)]
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
        return [row["ids"] for row in get_json_lines("tokenize", directory, path)]


def find_mismatches(texts, actual, expected):
    """Returns the first three texts whose ids differ."""
    rows = zip(texts, actual, expected, strict=True)
    return [
        (ascii(text), actual_ids, expected_ids)
        for text, actual_ids, expected_ids in rows
        if actual_ids != expected_ids
    ][:3]


def assert_equal_to_transformers(directory, texts=None):
    texts = texts or tiny.load_example_texts() + make_random_texts()
    expected = AutoTokenizer.from_pretrained(directory)(texts)["input_ids"]
    assert find_mismatches(texts, tokenize_with_comity(directory, texts), expected) == []


def train_sentencepiece(**settings):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(tiny.load_example_texts()),
        model_writer=model,
        vocab_size=800,
        minloglevel=2,
        num_threads=1,
        **settings,
    )
    return model.getvalue()


def write_legacy_files(directory, architecture, **options):
    directory.mkdir(exist_ok=True)
    if architecture == "xlm-roberta":
        (directory / "sentencepiece.bpe.model").write_bytes(train_sentencepiece())
    elif architecture == "albert":
        ids = {"pad_id": 0, "unk_id": 1, "bos_id": -1, "eos_id": -1}
        model = train_sentencepiece(control_symbols="[CLS],[SEP],[MASK]", **ids)
        (directory / "spiece.model").write_bytes(model)
    else:
        tiny.get_tokenizer(architecture).backend_tokenizer.model.save(str(directory))
    (directory / "config.json").write_text(json.dumps({"model_type": architecture}))
    (directory / "tokenizer_config.json").write_text(json.dumps(options))
    return directory


@pytest.mark.parametrize(
    ("architecture", "options"),
    [
        *(
            (architecture, {})
            for architecture in tiny.ARCHITECTURES
            if architecture != "modernbert"
        ),
        ("bert", {"do_lower_case": False}),
        ("bert", {"strip_accents": False, "tokenize_chinese_chars": False}),
        ("roberta", {"add_prefix_space": True}),
        ("xlm-roberta", {"add_prefix_space": False}),
        ("albert", {"keep_accents": True, "do_lower_case": False}),
    ],
)
def test_ids_match_transformers_for_legacy_files_and_tokenizer_json(
    tmp_path, architecture, options
):
    legacy_directory = write_legacy_files(tmp_path / "older", architecture, **options)
    assert_equal_to_transformers(legacy_directory)
    AutoTokenizer.from_pretrained(legacy_directory).save_pretrained(tmp_path / "newer")
    assert_equal_to_transformers(tmp_path / "newer")


@pytest.mark.parametrize("architecture", ["bert", "roberta", "xlm-roberta", "albert"])
def test_trained_model_tokenizer_loads_in_transformers(tmp_path, architecture):
    encoder = write_legacy_files(tmp_path / "encoder", architecture, do_lower_case=False)
    config = tiny.make_config(architecture, vocab_size=5000)
    transformers.AutoModel.from_config(config).save_pretrained(encoder)
    model = tmp_path / "model"
    run_comity(
        "train",
        EXAMPLES,
        "-o",
        model,
        "--recipe=plain",
        "--encoder",
        encoder,
        "--max-steps",
        1,
        "--dev",
        "none",
    )
    texts = make_random_texts()
    expected = AutoTokenizer.from_pretrained(encoder)(texts)["input_ids"]
    assert (
        find_mismatches(texts, AutoTokenizer.from_pretrained(model)(texts).input_ids, expected)
        == []
    )
    assert find_mismatches(texts, tokenize_with_comity(model, texts), expected) == []


def test_modernbert_ids_match_transformers(tmp_path):
    tiny.save_encoder(tmp_path, "modernbert")
    assert_equal_to_transformers(tmp_path)


@pytest.mark.parametrize("splits_words", [True, False])
def test_bpe_with_byte_fallback_matches_tokenizers(tmp_path, splits_words):
    """mmBERT has this kind of tokenizer."""
    backend = tokenizers.Tokenizer(models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True))
    backend.normalizer = norm.Replace(" ", "▁")
    backend.pre_tokenizer = pre.Metaspace(split=splits_words)
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=600, special_tokens=["<unk>"], limit_alphabet=80, show_progress=False
    )
    backend.train_from_iterator(tiny.load_example_texts(300), trainer)
    spec = json.loads(backend.to_str())
    vocabulary = spec["model"]["vocab"]
    first_byte_id = len(vocabulary)
    vocabulary |= {f"<0x{byte:02X}>": first_byte_id + byte for byte in range(256)}
    (tmp_path / "tokenizer.json").write_text(json.dumps(spec))

    texts = tiny.load_example_texts(300) + make_random_texts()
    reference = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    expected = [encoding.ids for encoding in reference.encode_batch(texts)]
    assert any(first_byte_id + 0xF0 in ids for ids in expected)
    assert find_mismatches(texts, tokenize_with_comity(tmp_path, texts), expected) == []


def make_byte_tokenizer(normalizer=None, pre_tokenizer=None):
    """Returns a tokenizer with one id per byte of the normalized text, plus word-start markers."""
    alphabet = [*sorted(pre.ByteLevel.alphabet()), "⟦"]
    tokenizer = tokenizers.Tokenizer(models.BPE({c: i for i, c in enumerate(alphabet)}, []))
    if normalizer:
        tokenizer.normalizer = normalizer
    steps = [pre_tokenizer] if pre_tokenizer else []
    tokenizer.pre_tokenizer = pre.Sequence(
        [*steps, pre.ByteLevel(add_prefix_space=False, use_regex=False), pre.Metaspace("⟦")]
    )
    return tokenizer


def assert_equal_to_tokenizers(tokenizer, directory, texts):
    tokenizer.save(str(directory / "tokenizer.json"))
    expected = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
    assert find_mismatches(texts, tokenize_with_comity(directory, texts), expected) == []


NORMALIZERS = [
    norm.BertNormalizer(),
    norm.BertNormalizer(clean_text=False, strip_accents=True, lowercase=False),
    *(step() for step in (norm.NFC, norm.NFD, norm.NFKC, norm.NFKD)),
    *(step() for step in (norm.Lowercase, norm.StripAccents, norm.Strip)),
    norm.Sequence([norm.Strip(left=False), norm.Replace(Regex(" {2,}"), "▁")]),
    norm.Replace("''", '"'),
]

PRE_TOKENIZERS = [
    *(step() for step in (pre.BertPreTokenizer, pre.Whitespace, pre.WhitespaceSplit)),
    pre.ByteLevel(add_prefix_space=False),
    pre.ByteLevel(add_prefix_space=True),
    pre.Metaspace(),
    pre.Metaspace(prepend_scheme="never", split=False),
]


@pytest.mark.parametrize("step", NORMALIZERS, ids=lambda step: type(step).__name__)
def test_normalizer_matches_hugging_face(tmp_path, step):
    assert_equal_to_tokenizers(make_byte_tokenizer(normalizer=step), tmp_path, make_random_texts())


@pytest.mark.parametrize("step", PRE_TOKENIZERS, ids=lambda step: type(step).__name__)
def test_pre_tokenizer_matches_hugging_face(tmp_path, step):
    assert_equal_to_tokenizers(
        make_byte_tokenizer(pre_tokenizer=step), tmp_path, make_random_texts()
    )


@pytest.fixture
def converted_tokenizer(tmp_path):
    """The directory of an XLM-R tokenizer saved by transformers, and its parsed tokenizer.json."""
    legacy_directory = write_legacy_files(tmp_path / "older", "xlm-roberta")
    AutoTokenizer.from_pretrained(legacy_directory).save_pretrained(tmp_path)
    return tmp_path, json.loads((tmp_path / "tokenizer.json").read_text())


def test_precompiled_charsmap_matches_hugging_face_on_graphemes(converted_tokenizer):
    directory, tokenizer_json = converted_tokenizer
    step = norm.Precompiled(base64.b64decode(tokenizer_json["normalizer"]["precompiled_charsmap"]))
    assert_equal_to_tokenizers(make_byte_tokenizer(step), directory, make_random_texts(count=5000))


def test_added_tokens_match_hugging_face(tmp_path):
    tokenizer = make_byte_tokenizer(norm.Lowercase(), pre.Metaspace())
    added = [
        AddedToken("ab", normalized=False),
        AddedToken("abc", normalized=False, lstrip=True),
        AddedToken("bcd", normalized=False, rstrip=True),
        AddedToken("@User", normalized=True, lstrip=True, rstrip=True),
        AddedToken("lol", single_word=True),
        AddedToken("😊"),
    ]
    tokenizer.add_tokens(added)
    fragments = [*"abcdAB _.é😊\n", "ab", "bcd", "@USER", "lol", "LOL", "  "]
    assert_equal_to_tokenizers(tokenizer, tmp_path, make_random_texts(fragments))


def test_added_tokens_json_extends_a_legacy_vocabulary(tmp_path):
    write_legacy_files(tmp_path, "bert")
    vocab_size = len(tiny.get_tokenizer("bert"))
    (tmp_path / "added_tokens.json").write_text(
        json.dumps({"@User": vocab_size, "🦀": vocab_size + 1})
    )
    assert_equal_to_transformers(tmp_path, ["hi @USER🦀you", "@ user"])


def test_tokenizer_class_that_contradicts_tokenizer_json_is_ignored(converted_tokenizer):
    directory, _ = converted_tokenizer
    texts = tiny.load_example_texts()
    expected = AutoTokenizer.from_pretrained(directory)(texts)["input_ids"]
    (directory / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}')
    assert find_mismatches(texts, tokenize_with_comity(directory, texts), expected) == []


@pytest.mark.parametrize("architecture", ["bert", "roberta", "xlm-roberta", "albert"])
def test_special_tokens_in_input_are_tokenized_as_text(tmp_path, architecture):
    reference = AutoTokenizer.from_pretrained(write_legacy_files(tmp_path, architecture))
    special_ids = set(reference.all_special_ids) - {reference.unk_token_id}
    [ids] = tokenize_with_comity(tmp_path, ["hi </s> <s><pad> <mask> [SEP][CLS] [PAD] [MASK] you"])
    assert [ids[0], ids[-1]] == reference("")["input_ids"]
    assert len(ids) > 20
    assert not special_ids & set(ids[1:-1])


def test_text_option_and_stdin_give_ids_and_tokens(tmp_path):
    reference = tiny.get_tokenizer("roberta")
    reference.save_pretrained(tmp_path)
    texts = ['a "quoted" \\ post', "Grüße"]
    expected = [
        {"ids": ids, "tokens": reference.convert_ids_to_tokens(ids)}
        for ids in reference(texts)["input_ids"]
    ]
    assert get_json_lines("tokenize", tmp_path, "--text", texts[0], "--text", texts[1]) == expected
    table = 'id,text\n1,"a ""quoted"" \\ post"\n2,Grüße\n'
    assert get_json_lines("tokenize", tmp_path, input=table) == expected
    assert get_json_lines("tokenize", tmp_path, "-", input=table) == expected


def test_out_of_bounds_or_unterminated_charsmap_is_rejected(converted_tokenizer):
    directory, tokenizer_json = converted_tokenizer
    charsmap = base64.b64decode(tokenizer_json["normalizer"]["precompiled_charsmap"])
    out_of_bounds, unterminated = (
        charsmap[:4] + b"\xff\xff\xff\x7f" + charsmap[8:],
        charsmap + b"a" * 19,
    )
    for corrupt_charsmap in charsmap[:-5000], charsmap[:2000], out_of_bounds, unterminated:
        tokenizer_json["normalizer"]["precompiled_charsmap"] = base64.b64encode(
            corrupt_charsmap
        ).decode()
        (directory / "tokenizer.json").write_text(json.dumps(tokenizer_json))
        assert "tokenizer.json is damaged (precompiled_charsmap" in get_usage_error(
            "tokenize", directory, "--text", "hi"
        )


def test_truncated_or_non_unigram_sentencepiece_model_is_rejected(tmp_path):
    file = tmp_path / "spiece.model"
    file.write_bytes(train_sentencepiece()[:5000])
    assert "spiece.model is damaged" in get_usage_error("tokenize", tmp_path, "--text", "hi")
    file.write_bytes(train_sentencepiece(model_type="bpe"))
    assert "SentencePiece algorithm BPE" in get_usage_error("tokenize", tmp_path, "--text", "hi")
