import json


def test_an_explanation_comes_back_naming_the_callers_files(lab, tmp_path):
    (tmp_path / "a.py").write_text("def f(x):\n    return (x * x).sum()\n")
    caller = lab.call(
        tmp_path, "explain", "a.py:f", "--input", "x=normal(9999)", "--quick", "--json"
    )
    assert caller.wait(120) == 0, caller.log.read_text() + caller.out.read_text()
    [comparison] = json.loads(caller.out.read_text())["comparisons"]
    hottest = comparison["variants"][0]["profile"][0]
    assert (hottest["file"], hottest["line"]) == (str(tmp_path / "a.py"), 2)
    assert comparison["explanation"] and comparison["command"].startswith("xbench explain ")
