"""Copies a trained adapter to the shipped directory, with probabilities for realistic traffic.

About half of the dev rows are harmful. By Bayes' rule, another prevalence adds a constant to every
logit. The thresholds move by the same constant, so each decision stays the one that was tuned on
the dev rows. `calibrate --prevalence` would also retune them, toward precision.
"""

import argparse
import json
import math
import shutil
from pathlib import Path

PREVALENCE = 0.1
TESTED_LANGUAGES = ["ar", "de", "en", "es", "fr", "hi", "ko", "pt", "tr", "zh"]


def compute_logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def shift_probability(probability: float, logit_shift: float) -> float:
    return round(1 / (1 + math.exp(-compute_logit(probability) - logit_shift)), 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adapter_directory", type=Path)
    parser.add_argument("output_directory", type=Path)
    arguments = parser.parse_args()
    shutil.copytree(arguments.adapter_directory, arguments.output_directory, dirs_exist_ok=True)
    manifest_path = arguments.output_directory / "comity.json"
    manifest = json.loads(manifest_path.read_text())

    origin = manifest["origin"]
    dev_prevalence = origin["validation"]["flagged"]["harmful"] / origin["validation"]["rows"]
    logit_shift = compute_logit(PREVALENCE) - compute_logit(dev_prevalence)
    for group in manifest["calibration"]:
        group["biases"][1] += logit_shift
    manifest["threshold"] = shift_probability(manifest["threshold"], logit_shift)
    for task, threshold in manifest["task_thresholds"].items():
        manifest["task_thresholds"][task] = shift_probability(threshold, logit_shift)
    origin["validation"] = None  # It describes the probabilities before the shift.
    origin["languages"] = {"tested": TESTED_LANGUAGES}

    manifest_path.write_text(json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")
    (arguments.output_directory / "README.md").write_text(
        "The files of `builtin:moderation`, from `../build`. See [its card](../README.md).\n"
    )


if __name__ == "__main__":
    main()
