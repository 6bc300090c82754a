import re
from typing import get_args

import pytest

from explain.pairs import CORPUS, read_pairs
from xbench.model.explanations import CauseCode
from xbench.spec.options import Options

PAIRS = read_pairs()
PLANTED = [pair for pair in PAIRS if pair.code]
SOUND = [pair for pair in PAIRS if not pair.code]


def test_every_cause_is_planted():
    assert {pair.code for pair in PLANTED} == set(get_args(CauseCode))


@pytest.mark.parametrize("language", ["julia", "python"])
def test_each_language_has_at_least_sixteen_mistakes(language):
    assert sum(pair.languages == {language} for pair in PLANTED) >= 16


def test_ten_well_written_pairs_have_both_languages():
    assert len(SOUND) >= 10
    assert all(pair.languages == {"julia", "python"} for pair in SOUND)


def test_every_mistake_is_marked_and_every_marker_names_a_mistake():
    marked = {
        (file, name)
        for file in [*CORPUS.glob("*.py"), *CORPUS.glob("*.jl")]
        for name in re.findall(r"# planted: (.*)", file.read_text(encoding="utf-8"))
    }
    assert marked == {(pair.files[0], pair.name) for pair in PLANTED}
    assert all(pair.lines for pair in PLANTED)


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair.name)
def test_a_pair_names_two_functions_that_take_its_inputs(pair):
    case = pair.case(Options())
    arguments = ", ".join(item.name for item in case.inputs)
    for variant in case.variants:
        source = variant.function.file.read_text(encoding="utf-8")
        assert re.search(rf"^(def|function) {variant.function.name}\({arguments}\)", source, re.M)
