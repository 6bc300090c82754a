import json
import textwrap

import pytest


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
            # Noise is the test machine's fault, not the code's.
            variant["codes"] = [f["code"] for f in variant["findings"] if f["code"] != "noisy"]
            variant["comparison"] = comparison
        return {variant["name"]: variant for variant in comparison["variants"]}

    return compared
