"""FILE:FUNCTION targets and --input → a `Workload`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from xbench.errors import XbenchError
from xbench.model.cases import Function, Scalar, Variant
from xbench.model.frameworks import FRAMEWORKS, Framework
from xbench.model.languages import LANGUAGES, SUFFIXES, Language
from xbench.spec import locations, settings, values
from xbench.spec.arrays import inspect_array
from xbench.spec.inputs import InputRecipe
from xbench.spec.options import Options, assignments
from xbench.spec.problems import about
from xbench.spec.workload.definition import Form, Param, Workload


def is_function_target(target: str) -> bool:
    return Path(target).suffix in SUFFIXES or (
        ":" in target and not target.lower().endswith(".toml")
    )


def adhoc_workload(targets: Sequence[str], options: Options) -> Workload:
    forms: list[Form] = []
    for target in targets:
        with about(target):
            forms.append(_form(target, unused_name(target, [form.variant.name for form in forms])))
    forms = [
        replace(form, variant=replace(form.variant, role="control"))
        if target in targets[:index]
        else form
        for index, (target, form) in enumerate(zip(targets, forms, strict=True))
    ]
    inputs = input_options(options)
    params = {
        name: _param(name, given, inputs)
        for name, given in assignments(options.params, "params").items()
    }
    first = forms[0].variant
    place = first.function.file.name if first.function.file else first.function.module
    return Workload(
        name=f"{place}:{first.function.name}",
        description=", ".join(f"{recipe.name} = {recipe.text}" for recipe in inputs),
        inputs=inputs,
        forms=tuple(forms),
        dtype=_saved_dtype(inputs, {name: param.default for name, param in params.items()}),
        params=params,
        baseline={"default": first.name},
    )


def unused_name(name: str, taken: Sequence[str]) -> str:
    numbered = (f"{name}#{count}" for count in range(2, len(taken) + 3))
    return name if name not in taken else next(other for other in numbered if other not in taken)


def input_options(options: Options) -> tuple[InputRecipe, ...]:
    recipes = []
    for name, given in assignments(options.inputs, "inputs").items():
        if not isinstance(given, str | Path | int | float):
            raise XbenchError(
                f"--input {name}: {type(given).__name__} cannot be passed. Give a number, text "
                "such as 'uniform(1000)', or the path of a .npy file."
            )
        recipes.append(InputRecipe(name, Path.cwd(), f"--input {name}", text=str(given)))
    return tuple(recipes)


def _form(target: str, name: str) -> Form:
    place, colon, rest = target.rpartition(":")
    if not (colon and place and rest):
        raise XbenchError(f"name a function too, as in {target.strip(':')}:FUNCTION.")
    called, at, asked = rest.partition("@")
    language, function = _locate(place, locations.dotted_name(called))
    named: list[Framework] = [each for each, traits in FRAMEWORKS.items() if traits.language]
    framework = values.word(asked, named) if at else "native"
    traits = FRAMEWORKS[framework]
    if traits.language and traits.language != language:
        title = LANGUAGES[traits.language].title
        raise XbenchError(f"@{framework} is for {title} functions. Remove it.")
    variant = Variant(name, language, function, framework, requires=traits.requires)
    on_gpu = traits.uses_gpu or variant.traits.generic_arrays
    return Form(variant, devices=settings.DEVICES if on_gpu else ("cpu",))


def _locate(place: str, name: str) -> tuple[Language, Function]:
    if language := SUFFIXES.get(Path(place).suffix):
        return language, Function(name, file=locations.existing_file(place, Path.cwd()))
    prefix, _, module = place.rpartition(":")
    if prefix:
        language = values.word(prefix, LANGUAGES)
        return language, Function(name, module=locations.dotted_name(module))
    for suffix in SUFFIXES:
        if locations.is_file(Path(place + suffix)):
            raise XbenchError(f"the file's ending is missing. Did you mean {place}{suffix}:{name}?")
    if "/" in place or locations.is_file(Path(place)):
        endings = " and ".join(sorted(SUFFIXES, reverse=True))
        raise XbenchError(f"xbench runs functions from {endings} files. Name one of those.")
    capitalised = place[0].isupper()
    language = next(k for k, v in LANGUAGES.items() if v.capitalised_modules == capitalised)
    return language, Function(name, module=locations.dotted_name(place))


def _param(name: str, given: object, inputs: Sequence[InputRecipe]) -> Param:
    """A parameter that no file declares takes its type from its values."""
    if not any(recipe.uses(name) for recipe in inputs):
        raise XbenchError(
            f"--param {name}: no input uses it. Functions get only what --input gives: add "
            f"--input {name}={name}, or use it in a shape, as in --input 'x=uniform({name})'."
        )
    with about(f"--param {name}"):
        items = [str(item) for item in values.items(given)]
        if all(item.lower() in ("true", "false") for item in items):
            return Param(items[0].lower() == "true")
        if any(item[:1].isalpha() for item in items):
            return Param(items[0])
        numbers = values.numbers(given)
        return Param(numbers[0] if all(isinstance(n, int) for n in numbers) else float(numbers[0]))


def _saved_dtype(inputs: Sequence[InputRecipe], params: Mapping[str, Scalar]) -> str:
    """Data saved in single precision is measured in it, unless --dtype says otherwise."""
    made = [recipe.at(params) for recipe in inputs if recipe.array_file()]
    saved = {inspect_array(item.path, item.key).dtype for item in made if item.path}
    reals = {"float32" if dtype == "complex64" else dtype for dtype in saved if dtype[0] in "fc"}
    return reals.pop() if len(reals) == 1 and reals <= set(settings.DTYPES) else "float64"
