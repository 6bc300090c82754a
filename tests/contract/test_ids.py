"""Stored history hangs on series, case and machine ids, so released ones never change."""

import json
import os
import subprocess
import sys

import pytest

from contract.kit import HERE, assert_kept, document

BUILT_IN = ["activations", "libtask", "mobile", "smoke", "softsort", "tullio"]
NVIDIA_SMI = """
import sys

asked = next(word for word in sys.argv if word.startswith("--query-gpu=")).partition("=")[2]
for index, name in enumerate(["NVIDIA H100", "NVIDIA A100"]):
    card = {"index": str(index), "uuid": f"GPU-{index}", "name": name}
    print(", ".join(card.get(field, "0") for field in asked.split(",")))
"""


def ids(cases):
    return {
        case["case_id"]: {
            "workload": case["workload"],
            "series": {variant["name"]: variant["series_id"] for variant in case["variants"]},
        }
        for case in cases
    }


@pytest.mark.parametrize("suite", [*BUILT_IN, "every_axis.toml", "labelled.toml"])
def test_a_suite_keeps_its_case_and_series_ids(suite, project):
    # Which built-in variants are defaults may change; their ids may not.
    chosen = ["--effort", "plain,tuned"] if suite in BUILT_IN else []
    cases = document("run", suite, *chosen, "--dry-run", cwd=project)["cases"]
    assert_kept("ids", suite, ids(cases))


def test_ad_hoc_targets_keep_their_case_and_series_ids(sweep):
    assert_kept("ids", "ad hoc", ids(sweep["comparisons"]))


@pytest.mark.parametrize("cards", ["no card", "two cards"])
def test_a_machine_keeps_its_id_and_kind(cards, tmp_path):
    if cards == "two cards":
        (tmp_path / "nvidia-smi").write_text(f"#!{sys.executable}{NVIDIA_SMI}")
        (tmp_path / "nvidia-smi").chmod(0o755)
    env = os.environ | {"PATH": str(tmp_path)}
    env.pop("CUDA_VISIBLE_DEVICES", None)
    printed = subprocess.check_output([sys.executable, HERE / "fixed_machine.py"], env=env)
    assert_kept("machines", cards, json.loads(printed))
