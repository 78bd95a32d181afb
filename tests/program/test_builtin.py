"""The real `builtin:moderation`. All but the first test download its encoder from the hub."""

import json
import os

import pytest
from program import ROOT, get_json_lines, run_comity
from server import ANALYZE_PATH, make_analyze_request, run_server
from tiny import MODERATION_TASKS

DIRECTORY = ROOT / "models/moderation"
INSULTS = [
    "You are a worthless idiot.",
    "Du bist ein nutzloser Vollidiot.",
    "Eres un idiota inútil.",
    "Tu es un pauvre connard.",
    "Você é um idiota inútil.",
]
THANKS = [
    "Thank you, that helped a lot.",
    "Danke, das hat mir sehr geholfen.",
    "Gracias, me ayudó mucho.",
    "Merci, cela m'a beaucoup aidé.",
    "Obrigado, isso ajudou muito.",
]
TEXT_ARGS = [f"--text={text}" for text in INSULTS + THANKS]

pytestmark = pytest.mark.skipif(
    not (DIRECTORY / "model").exists(), reason="models/moderation/model is absent"
)
requires_hub = pytest.mark.skipif(
    not os.environ.get("COMITY_HUB_TESTS"), reason="COMITY_HUB_TESTS is not set"
)


@pytest.fixture(autouse=True)
def use_embedded_files(monkeypatch):
    monkeypatch.delenv("COMITY_MODERATION_MODEL", raising=False)


def test_embedded_model_pins_the_base_of_its_adapter(tmp_path):
    config = json.loads((DIRECTORY / "model/adapter_config.json").read_text())
    pin = json.loads((DIRECTORY / "base.json").read_text())
    assert pin["model"] == f"{config['base_model_name_or_path']}@{config['revision']}"
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    message = run_comity("predict", "--text=a", env=offline, status=1).stderr
    assert f"needs its encoder {config['base_model_name_or_path']}" in message


@requires_hub
def test_insults_are_flagged_and_thanks_are_not_in_several_languages():
    rows = get_json_lines("predict", *TEXT_ARGS)
    assert [row["flagged"] for row in rows] == [True] * len(INSULTS) + [False] * len(THANKS)
    assert tuple(rows[0]["labels"]) == MODERATION_TASKS


@requires_hub
def test_export_has_the_scores_of_the_committed_files_without_a_cache(tmp_path):
    expected = get_json_lines("predict", DIRECTORY / "model", *TEXT_ARGS)
    run_comity("export", "builtin:moderation", "-o", tmp_path / "exported")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    assert get_json_lines("predict", tmp_path / "exported", *TEXT_ARGS, env=offline) == expected


@requires_hub
def test_server_maps_each_task_to_a_perspective_attribute():
    tasks = {task.upper(): task for task in MODERATION_TASKS[1:5]}
    tasks["SEXUALLY_EXPLICIT"] = "sexual_explicit"
    with run_server(None) as server:
        (result,) = server.classify(INSULTS[0])
        request = make_analyze_request(INSULTS[0], "TOXICITY", *tasks)
        attributes = server.request_json(ANALYZE_PATH, request)["attributeScores"]
    expected = {name: result["scores"][task]["1"] for name, task in tasks.items()}
    actual = {name: scores["summaryScore"]["value"] for name, scores in attributes.items()}
    assert actual == pytest.approx(expected | {"TOXICITY": result["score"]}, abs=1e-5)
