"""A callable in a file, from which a worker loads it."""

import functools
import marshal
import pickle
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from xbench.errors import XbenchError
from xbench.model.cases import Function, Pickled
from xbench.spec.callables.listing import cell_names, described, lines_used, listing
from xbench.spec.callables.uses import Uses, importable_name


def save(target: object, name: str, uses: Uses, path: Path) -> Function:
    """The file has two pickles. Any Python can read the first, which says who can read the next."""
    cells = cell_names(uses)
    files = {file: lines_used(file, uses) for file, _ in cells}
    with path.open("wb") as stream:
        header = {"python": sys.implementation.cache_tag, "name": name, "files": files}
        pickle.dump(header, stream, protocol=4)
        try:
            _Pickler(stream).dump(target)
        except OSError:
            raise
        except Exception as error:  # a __reduce__ may raise anything
            raise _refusal(target, uses, error) from None
    function = Function.from_text("python", name, listing(target, uses))
    return replace(function, pickled=Pickled(path, cells))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops its file's name, which errors need
            return marshal.loads, (marshal.dumps(value),)
        kind = type(value).__name__
        if kind == "_lru_cache_wrapper" and not importable_name(value):  # it pickles as its name
            return functools.lru_cache(**value.cache_parameters()), (value.__wrapped__,)
        if kind == "DUFunc" and not value._frozen:
            # numba would compile the types that it has met while loading, not in the first call.
            options = {"identity": value.identity, "targetoptions": dict(value.targetoptions)}
            make: Callable[..., object] = type(value)
            return functools.partial(make, **options), (value.__wrapped__,)
        return super().reducer_override(value)


def _refusal(target: object, uses: Uses, error: Exception) -> XbenchError:
    if hasattr(target, "_torchdynamo_orig_callable"):
        return XbenchError(
            "what torch.compile returns cannot go to another process. Pass the plain function, "
            "with torch_compile=True."
        )
    named = (
        f"it uses `{name}` ({described(value)}), which" for name, value in uses.unpicklable if name
    )
    return XbenchError(
        f"{next(named, 'it')} cannot go to another process: {str(error).rstrip('.')}. Make that "
        "inside the function, or in a file that you pass as 'FILE:FUNCTION'."
    )
