"""Where an ad hoc target comes from. Its name, such as `a.py:f`, means other code elsewhere."""

from pathlib import Path

from xbench.model.cases import Case, Function, Variant
from xbench.runtimes.python import module_files
from xbench.runtimes.registry import runtime_for


def origin(case: Case, variant: Variant) -> str | None:
    """The folders of its code and of its inputs' makers, and its interpreter.

    It stands beside the series' id and not in it, so that stored ids keep their meaning.
    """
    if not case.adhoc:
        return None
    functions = [variant.function, *(item.maker for item in case.inputs if item.maker)]
    places = [*map(_folder, functions), *runtime_for(variant.language).environment(variant)]
    return ", ".join(dict.fromkeys(str(place) for place in places if place))


def _folder(function: Function) -> Path | None:
    """None for an installed package."""
    if function.file:
        return function.file.parent.resolve()
    return Path.cwd() if any(module_files(function.module or "", [Path.cwd()])) else None
