"""`comity serve` under an orchestrator: settings, probes, logs, ids and the model's hash."""

import hashlib
import json
import shutil
import signal
import socket
import urllib.error
import urllib.request
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from fake_hub import REPO_ID, FakeHub, use_fake_hub
from model_directory import read_files
from program import get_usage_error, run_comity
from server import ANALYZE_PATH, make_analyze_request, run_server, wait_until
from test_lora import save_peft_adapter

HASH_HEADER = "X-Comity-Model-Hash"


def compute_ngram_model_hash(directory: Path) -> str:
    lines = sorted(
        f"{hashlib.sha256((directory / name).read_bytes()).hexdigest()}  {name}\n"
        for name in ("comity.json", "ngrams.bin")
    )
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def get_served_hash(model: Path | str) -> str:
    with run_server(model) as server:
        return str(server.request_json("/v1/model")["model_hash"])


@pytest.fixture
def hub(
    pretrained_classifier: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Iterator[FakeHub]:
    with use_fake_hub(read_files(pretrained_classifier), tmp_path / "cache", monkeypatch) as hub:
        yield hub


def test_replies_and_metrics_name_the_current_model(ngram_model: Path, tmp_path: Path) -> None:
    model = shutil.copytree(ngram_model, tmp_path / "model")
    with run_server(model) as server:
        for reload_count in range(2):
            if reload_count:
                (model / "comity.json").write_text((model / "comity.json").read_text() + "\n")
                server.process.send_signal(signal.SIGHUP)
                wait_until(lambda: server.get_metric("reloads_total", result="succeeded"))
            expected = compute_ngram_model_hash(model)
            assert server.request_json("/v1/classify", {"texts": ["a"]})["model_hash"] == expected
            for path, body in (
                (ANALYZE_PATH, make_analyze_request("a")),
                ("/v1/moderations", {"input": "a"}),
                ("/predict", {"inputs": "a"}),
                ("/missing", None),
            ):
                response = server.send_request(path, body)
                assert response.headers[HASH_HEADER] == expected
                assert expected.encode() not in response.body
            assert server.get_metric("model_info", hash=expected) == 1
            assert server.get_metric("model_info") == 1


@pytest.mark.usefixtures("hub")
def test_hub_model_has_the_hash_of_its_local_copy(pretrained_classifier: Path) -> None:
    assert get_served_hash(REPO_ID) == get_served_hash(pretrained_classifier)


def test_hash_of_an_adapter_covers_its_base(tmp_path: Path) -> None:
    save_peft_adapter(tmp_path)
    first_hash = get_served_hash(tmp_path / "adapter")
    weights = tmp_path / "base/model.safetensors"
    contents = bytearray(weights.read_bytes())
    contents[-4] ^= 1  # The lowest bit of the last weight.
    weights.write_bytes(contents)
    assert get_served_hash(tmp_path / "adapter") != first_hash


def test_classify_returns_the_callers_ids(ngram_model: Path) -> None:
    with run_server(ngram_model) as server:
        results = server.classify("a", "b", "c", ids=['é"\n', 2**63 + 1, "007"])
        assert [result["id"] for result in results] == ['é"\n', str(2**63 + 1), "007"]
        for ids in ([], ["a", "b"], "a", [None], [1.5], [["a"]]):
            response = server.send_request("/v1/classify", {"texts": ["a"], "ids": ids})
            assert response.status == 400
            assert "`ids" in response.json["error"]["message"]


def test_loading_server_is_live_but_not_ready(hub: FakeHub) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    statuses: dict[str, int | None] = {}

    def probe_during_download(body: bytes) -> bytes:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for path in ("/live", "/ready", "/health", "/v1/model"):
            try:
                response = opener.open(f"http://127.0.0.1:{port}{path}")
            except urllib.error.HTTPError as error:
                response = error
            with response:
                statuses[path] = response.status
        return body

    hub.body_filters = [probe_during_download]
    with run_server(REPO_ID, port=port) as server:
        assert statuses == {"/live": 200, "/ready": 503, "/health": 503, "/v1/model": 503}
        assert server.request_json("/ready") == {"status": "ok"}


def test_draining_server_scores_but_is_not_ready(ngram_model: Path) -> None:
    with run_server(ngram_model, "--shutdown-delay=3") as server:
        server.process.terminate()
        wait_until(lambda: server.send_request("/ready").status == 503)
        assert server.send_request("/live").status == 200
        assert server.classify("still served")
        assert server.process.wait(60) == 0


def test_flags_override_variables_which_override_the_file(
    ngram_model: Path, tmp_path: Path
) -> None:
    (config := tmp_path / "serve.toml").write_text(
        f'\ufeffmodel = "{ngram_model}"\r\nmax-request-tokens = 111\r\napi_key = ["a", "b"]\r\n'
        "open = false\r\ndrop_unsupported = true\r\ncors_origin = []\r\nread_timeout = 2.5\r\n"
    )
    variables = {"COMITY_CONFIG": str(config), "COMITY_MAX_REQUEST_TOKENS": "222"}
    for argument, env, expected in (
        (f"--config={config}", {}, 111),
        ("--quiet", variables, 222),
        ("--max-request-tokens=333", variables, 333),
    ):
        with run_server(argument, env=env) as server:
            key = {"X-Api-Key": "b"}
            assert server.send_request("/info").status == 401
            assert server.request_json("/info", headers=key)["max_batch_tokens"] == expected
            body = make_analyze_request("a", "TOXICITY", "SPAM")
            assert server.send_request(ANALYZE_PATH, body, key).status == 200


@pytest.mark.parametrize(
    ("config_text", "env", "expected_message"),
    [
        ("\nprot = 1", {}, "line 2: unknown key 'prot'"),
        ("port = 'many'", {}, "serve.toml, line 1"),
        ("port = [1, 2]", {}, "serve.toml, line 1"),
        ("api_key = SECRET", {}, "line 1, column"),
        ("api_key = ''", {}, "line 1: the value of --api-key is blank"),
        ("policy = ''", {}, "line 1: the value of --policy is blank"),
        ("", {"COMITY_API_KEY": " "}, "COMITY_API_KEY: the value of --api-key is blank"),
        ("", {"COMITY_THREADS": "0"}, "COMITY_THREADS: --threads: expected an integer"),
        ("", {"COMITY_OPEN": "maybe"}, "COMITY_OPEN: expected true or false"),
        ("port = 70000", {"COMITY_PORT": "tcp://127.0.0.1:8080"}, "but is 70000"),
    ],
)
def test_invalid_setting_is_reported_with_its_source(
    ngram_model: Path, tmp_path: Path, config_text: str, env: dict[str, str], expected_message: str
) -> None:
    (config := tmp_path / "serve.toml").write_text(config_text)
    message = get_usage_error("serve", ngram_model, "--config", config, env=env, timeout=60)
    assert expected_message in message
    assert "SECRET" not in message


def test_other_commands_ignore_the_variables() -> None:
    assert "ngram" in run_comity("recipes", env={"COMITY_THREADS": "0"}).stdout


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_log_has_times_and_levels_and_no_secrets(ngram_model: Path, log_format: str) -> None:
    env = {"COMITY_LOG_FORMAT": log_format, "COMITY_API_KEY": "SECRET"}
    with run_server(ngram_model, env=env) as server:
        server.send_request("/v1/classify?key=SECRET", {"texts": ["SECRET"], "ids": [["SECRET"]]})
        log = server.read_log() + get_usage_error("serve", ngram_model, "--port=70000", env=env)
    assert "SECRET" not in log
    levels = set()
    for line in log.splitlines():
        time, level, _ = json.loads(line).values() if log_format == "json" else line.split(" ", 2)
        assert datetime.fromisoformat(time).utcoffset() == timedelta(0)
        levels.add(level.removesuffix(":"))
    assert levels == {"info", "warning", "error"}
