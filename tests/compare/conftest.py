import json
import textwrap

import pytest

THE_MACHINES = ("noisy", "learned-input")  # these depend on the processor that runs the tests


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return written


@pytest.fixture
def compare(xbench):
    """One quick comparison in plain Julia; returns its variants by name."""

    def compared(*arguments, exits=0, host="plain", quick=True, **how):
        options = ["--json", "--julia-host", host, "--budget", "8", *["--quick"] * quick]
        done = xbench("compare", *options, *arguments, **how)
        assert done.returncode == exits, done.stderr + done.stdout
        assert "Traceback" not in done.stderr
        (comparison,) = json.loads(done.stdout)["comparisons"]
        for variant in comparison["variants"]:
            codes = [finding["code"] for finding in variant["findings"]]
            variant["codes"] = [code for code in codes if code not in THE_MACHINES]
            variant["comparison"] = comparison
        return {variant["name"]: variant for variant in comparison["variants"]}

    return compared
