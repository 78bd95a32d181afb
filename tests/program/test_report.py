"""The HTML report of `comity eval --html`, rendered in Chromium, and the model card."""

import json
import shutil

import pytest
import synthetic
import tiny
from model_directory import read_manifest
from program import EXAMPLES, get_json_lines, get_usage_error, run_comity

MARKUP = "</script><!--<script>document.title='run'</script><img src=x.png> {0} &amp;"


@pytest.fixture
def open_report(browser):
    """A function that opens a report. Script errors and subresource requests fail the test."""
    page = browser.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: request.url.endswith(".html") or errors.append(request))

    def open_page(file):
        page.goto(file.as_uri())
        assert not any(
            word in page.content().split('id="data"')[1].split("<header")[1]
            for word in ("NaN", "undefined", "Infinity", ">false<", ">null<")
        )
        return page

    yield open_page
    page.close()
    assert errors == []


@pytest.fixture(scope="module")
def full_report(tmp_path_factory, trained_model, pretrained_classifier, noisy_dataset):
    """Path, JSON and texts by id of a report with every section and markup in its data."""
    directory = tmp_path_factory.mktemp("report")
    rows = [
        {
            **row,
            "id": f"<b>{row['id']}",
            "text": f"{row['text']} {MARKUP}",
            "forum": ["<i>x", "__proto__"][index % 2],
        }
        for index, row in enumerate(noisy_dataset[0][:200])
    ]
    posts = tiny.write_csv(directory / "posts.csv", rows)
    options = [
        "--by=forum",
        "--against",
        pretrained_classifier,
        "--disguise-posts=5",
        "--identities",
        "--min=auc=0.1",
    ]
    (result,) = get_json_lines(
        "eval", trained_model, posts, *options, "--json", "--html", directory / "report.html"
    )
    return directory / "report.html", result, {row["id"]: row["text"] for row in rows}


def test_report_shows_every_section_and_matches_json(open_report, full_report):
    page, result = open_report(full_report[0]), full_report[1]
    assert page.locator("h2").all_inner_texts() == [
        "Summary",
        "Threshold",
        "Labels",
        "Slices",
        "Other models",
        "Disguises",
        "Identities",
        "Training",
        "Most confident errors",
    ]
    tile_values = [float(text.rstrip("%")) for text in page.locator(".tile b").all_inner_texts()]
    rates = [100 * result["flagged"][key] for key in ("recall", "false_alarm_rate", "precision")]
    assert tile_values[:3] == pytest.approx(rates, abs=0.051)
    cells = page.locator(".confusion").first.locator("tbody td").all_inner_texts()
    confusion = result["tasks"]["task_1"]["confusion"]
    assert [int(cell.split()[0]) for cell in cells] == [
        n for row in confusion.values() for n in row.values()
    ]
    assert page.locator("svg.plot").count() == 7  # Two of them plot the training log.
    assert page.get_by_text("Each label's F1 across the models").is_visible()


def test_posts_are_hidden_until_clicked_and_rendered_as_text(open_report, full_report):
    file, result, texts = full_report
    page = open_report(file)
    assert "</script>" not in page.locator("main").text_content()
    page.locator("#mistakes .post summary").first.click()
    top_error = (result["mistakes"]["false_alarms"] + result["mistakes"]["misses"])[0]
    assert page.locator("blockquote").inner_text() == texts[top_error["id"]]
    assert {"<i>x", "__proto__"} <= set(page.locator("#slices tbody th").all_inner_texts())
    assert page.locator("img, main script").count() == 0
    assert page.title() == "model: evaluation report"


def test_content_security_policy_blocks_injected_scripts(browser, full_report, tmp_path):
    edited_report = tmp_path / "edited.html"
    edited_report.write_text(
        full_report[0].read_text().replace("</body>", "<script>window.ran = 1</script></body>")
    )
    with browser.new_page() as page:
        page.goto(edited_report.as_uri())
        assert page.locator("h1").is_visible()
        assert page.evaluate("window.ran") is None


def test_threshold_slider_updates_the_flagged_count(
    open_report, trained_model, noisy_dataset, tmp_path
):
    model = shutil.copytree(trained_model, tmp_path / "model")
    (model / "comity.json").write_text(
        json.dumps({**read_manifest(trained_model), "threshold": 0.975})
    )
    run_comity("eval", model, noisy_dataset[1], "--html", tmp_path / "report.html")
    page = open_report(tmp_path / "report.html")
    page.get_by_label("Try a threshold").press("ArrowLeft")
    scores = [row["score"] for row in get_json_lines("predict", model, noisy_dataset[1])]
    cells = page.get_by_role("row", name="Posts to review").locator("td").all_inner_texts()
    assert cells == [
        str(sum(score >= threshold for score in scores)) for threshold in (0.975, 0.97)
    ]

    policy = tmp_path / "policy.toml"
    policy.write_text("[thresholds]\n" + page.inner_text(".policy-line"))
    run_comity("eval", model, noisy_dataset[1], "--policy", policy, "--html", tmp_path / "new.html")
    row = open_report(tmp_path / "new.html").locator("#summary").get_by_role("row", name="review")
    assert row.locator("td").first.inner_text() == cells[1]


def test_report_has_no_horizontal_overflow_at_mobile_width(open_report, full_report):
    page = open_report(full_report[0])
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("labels", [["HOF"], ["NOT"], ["HOF", "NOT"]])
def test_report_renders_with_one_post_per_label(
    open_report, trained_model, pretrained_classifier, tmp_path, labels
):
    rows = [
        next(row for row in tiny.load_example_rows() if row["task_1"] == label) for label in labels
    ]
    posts = tiny.write_csv(tmp_path / "posts.csv", rows)
    options = ["--label-columns=task_1", "--by=language", "--against", trained_model, "--disguises"]
    run_comity("eval", pretrained_classifier, posts, *options, "--html", tmp_path / "report.html")
    assert "too few for reliable metrics" in open_report(tmp_path / "report.html").inner_text(
        "#summary"
    )


def test_report_cannot_overwrite_model_files(ngram_model, trained_model, tmp_path):
    model = shutil.copytree(ngram_model, tmp_path / "model")
    html_option = ("--html", model / "README.md")
    assert "would be lost" in get_usage_error("eval", model, EXAMPLES, *html_option)
    assert "would be lost" in get_usage_error(
        "eval", trained_model, EXAMPLES, "--against", model, *html_option
    )


def test_report_cannot_overwrite_input_and_is_not_written_on_error(trained_model, tmp_path):
    posts = shutil.copy(EXAMPLES, tmp_path)
    assert "would be lost" in get_usage_error("eval", trained_model, posts, "--html", posts)
    get_usage_error(
        "eval", trained_model, posts, "--by=nothing", "--html", tmp_path / "report.html"
    )
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [EXAMPLES.read_bytes()]


def test_model_card_contains_no_posts_or_paths(trained_model, encoder):
    model_card = (trained_model / "README.md").read_text()
    assert "README.md" in read_manifest(trained_model)["files"]
    task = read_manifest(trained_model)["origin"]["validation"]["tasks"]["task_1"]
    assert f"| `task_1` | {task['rows']} | {task['macro_f1']:.3f} |" in model_card
    assert "`posts.csv`" in model_card
    assert not any(
        private_text in model_card
        for private_text in (str(encoder.parent), str(EXAMPLES.parent), *tiny.load_example_texts())
    )


@pytest.mark.parametrize(
    "origin",
    [None, {}, {"recipe": 3, "training_files": [1, {}], "validation": {"tasks": {"a": []}}}],
)
def test_model_card_is_written_with_incomplete_provenance(trained_model, tmp_path, origin):
    member = shutil.copytree(trained_model, tmp_path / "private" / "bare")
    (member / "comity.json").write_text(
        json.dumps({**read_manifest(trained_model), "origin": origin})
    )
    run_comity("ensemble", f"{member}/", trained_model, "-o", tmp_path / "blend")
    model_card = (tmp_path / "blend/README.md").read_text()
    assert "`bare`" in model_card
    assert "private" not in model_card
    assert "`task_3`" in (tmp_path / "blend/member-1/README.md").read_text()


def write_sliced_report(model, rows, directory):
    posts = synthetic.write_csv(directory / "posts.csv", rows, ("text", "label", "forum"))
    result = run_comity("eval", model, posts, "--by=forum", "--html", directory / "report.html")
    return directory / "report.html", result.stdout


def test_summary_reports_a_failing_slice_or_chance_level_auc(open_report, ngram_model, tmp_path):
    labels = {"HOF": "OFF", "NOT": "NOT"}
    rows = [
        {"text": row["text"], "label": labels[row["task_1"]], "forum": "ab"[index % 2]}
        for index, row in enumerate(tiny.load_example_rows())
    ]
    page, text = write_sliced_report(ngram_model, rows, tmp_path)
    assert "Fine" in open_report(page).inner_text("#summary")
    assert "random scores" not in text

    # False negatives barely lower the accuracy of a slice with few positives.
    pairs = zip(rows, get_json_lines("predict", ngram_model, EXAMPLES), strict=True)
    harmless = [row | {"forum": "c"} for row, result in pairs if not result["flagged"]][:200]
    false_negatives = [row | {"label": "OFF"} for row in harmless[:2]]
    page, _ = write_sliced_report(ngram_model, rows + harmless[2:] + false_negatives, tmp_path)
    summary = open_report(page).inner_text("#summary")
    assert "“c”, 0.0% of harmful posts are caught" in summary
    assert "Fine" not in summary

    page, text = write_sliced_report(
        ngram_model, [row | {"label": label} for row in rows for label in labels.values()], tmp_path
    )
    summary = open_report(page).inner_text("#summary")
    assert "no better than chance" in summary
    assert "Fine" not in summary
    assert "random scores" in text


def test_evaluating_on_validation_or_calibration_data_warns(tmp_path):
    train_file, dev_file, calibration_file, test_file = (
        synthetic.write_csv(tmp_path / f"{seed}.csv", synthetic.generate_rows(200, seed))
        for seed in range(4)
    )
    run_comity("train", train_file, "--dev", dev_file, "-o", tmp_path / "model", "--recipe=ngram")
    run_comity("calibrate", tmp_path / "model", calibration_file, "-o", tmp_path / "model")
    warnings = run_comity("eval", tmp_path / "model", dev_file, calibration_file, test_file).stderr
    assert f"was validated (--dev) on {dev_file}" in warnings
    assert f"was calibrated on {calibration_file}" in warnings
    assert f"on {test_file}" not in warnings


def test_evaluating_on_training_data_warns(open_report, trained_model, noisy_dataset, tmp_path):
    result = run_comity("eval", trained_model, EXAMPLES, "--html", tmp_path / "report.html")
    assert "was trained on" in result.stderr
    assert "was trained on" in open_report(tmp_path / "report.html").inner_text("#summary")
    assert "was trained on" not in run_comity("eval", trained_model, noisy_dataset[1]).stderr


def test_training_log_is_plotted_by_step(open_report, full_report):
    page = open_report(full_report[0])
    assert page.locator('svg[aria-label="Loss, by Step"] polyline').count() == 2
    assert page.locator('svg[aria-label="Macro-F1, by Step"] polyline').count() == 3
