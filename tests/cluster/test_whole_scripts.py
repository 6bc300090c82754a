import json


def test_a_script_travels_with_its_helper_and_its_data(lab, tmp_path):
    (tmp_path / "helper.py").write_text("SCALE = 2\n")
    (tmp_path / "data.txt").write_text("21")
    (tmp_path / "a.py").write_text("print(42)\n")
    (tmp_path / "b.py").write_text(
        "import os, helper\n"
        "assert helper.__file__.startswith(os.environ['XBENCH_CACHE'])\n"
        "print(helper.SCALE * float(open('data.txt').read()))\n"
    )
    caller = lab.call(tmp_path, "compare", "a.py", "b.py", "--quick", "--json")
    assert caller.wait(120) == 0, caller.log.read_text() + caller.out.read_text()
    [comparison] = json.loads(caller.out.read_text())["comparisons"]
    assert comparison["checked"] and comparison["mode"] == "script"
    assert comparison["machine"]["name"] in ("small", "big")
