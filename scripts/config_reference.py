"""Write docs/config.md from the config model: python -m scripts.config_reference."""

import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from oncostrat.scores.frozen import FrozenSettings
from oncostrat.scores.recipe import Recipe, recipe_class, recipe_names
from oncostrat.study.config import Study

PAGE = Path(__file__).parents[1] / "docs" / "config.md"

_INTRODUCTION = """# Config reference

Every key of a study's `config/config.yaml`. Each section is optional, an unknown key is an error,
and paths are relative to the study's folder or absolute. A list of one item may be written bare.
`NAME` is a name of your choice, of letters, digits, `_` and `-`.

`python -m scripts.config_reference` generates this page from the config model.
"""


def _descriptions(model: type[BaseModel]) -> dict[str, str]:
    """The docstring under each field, inherited ones included."""
    found = {}
    for owner in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        body = ast.parse(inspect.getsource(owner)).body[0].body
        for field, after in pairwise(body):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                found[field.target.id] = " ".join(after.value.value.split())
    return found


def _parts(annotation: object, key: str) -> Iterator[tuple[str, object]]:
    """The plain types within an annotation, each with the key under which it stands."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is dict:
        yield from _parts(arguments[1], f"{key}.NAME")
    elif origin is Annotated:
        yield from _parts(arguments[0], key)
    elif origin is None or origin is Literal:
        yield key, annotation
    else:
        for argument in arguments:
            yield from _parts(argument, key)


def _is_section(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    plain = to_jsonable_python(value, exclude_none=True)
    is_empty = value in (None, [], {}) or isinstance(value, BaseModel)
    return "" if is_empty else f"`{json.dumps(plain)}`"


def _tables(model: type[BaseModel], key: str, seen: dict, skip: tuple = ()) -> Iterator[str]:
    descriptions, below = _descriptions(model), []
    yield f"\n{'###' if '.' in key else '##'} {key or 'Top level'}\n"
    yield "| Key | Default | Meaning |\n|---|---|---|"
    for name, field in model.model_fields.items():
        if name in skip:
            continue
        own, meaning = field.alias or name, descriptions[name]
        parts = list(_parts(field.annotation, f"{key}.{own}".lstrip(".")))
        choices = [c for _, kind in parts if get_origin(kind) is Literal for c in get_args(kind)]
        if any(f"`{choice}`" not in meaning for choice in choices):
            meaning += f" Choices: {', '.join(f'`{choice}`' for choice in choices)}."
        for place, kind in parts:
            if not _is_section(kind):
                continue
            if kind not in seen:
                seen[kind] = place
                below.append((kind, place))
            if (place, Path) in parts:
                meaning += f" A path, or `{{{next(iter(kind.model_fields))}: NAME}}`."
            elif seen[kind] != place:
                meaning += f" Keys as in `{seen[kind]}`."
        meaning = meaning.replace("|", "\\|")
        yield f"| `{own}` | {_default(field)} | {meaning} |"
    for kind, place in below:
        yield from _tables(kind, place, seen)


def reference() -> str:
    seen: dict = {}
    lines = [_INTRODUCTION.rstrip(), *_tables(Study, "", seen)]
    lines += _tables(Recipe, "scores.NAME, with any recipe", seen)
    for name in recipe_names():
        title = f"scores.NAME, with `recipe: {name}`"
        lines += _tables(recipe_class(name), title, seen, tuple(Recipe.model_fields))
    lines += _tables(FrozenSettings, "scores.NAME, with a `model`", seen)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
