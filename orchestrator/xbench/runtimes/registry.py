"""Each language's Runtime."""

from xbench.messages import Say
from xbench.model.languages import Language
from xbench.runtimes.base import Runtime
from xbench.runtimes.julia.runtime import JuliaRuntime
from xbench.runtimes.python import PythonRuntime

_RUNTIMES: dict[Language, type[Runtime]] = {"julia": JuliaRuntime, "python": PythonRuntime}


def runtime_for(language: Language, say: Say = lambda _: None) -> Runtime:
    """`say` hears of any installing."""
    return _RUNTIMES[language](say)
