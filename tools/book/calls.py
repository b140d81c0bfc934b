"""Evaluates a marker: one call, with literal arguments, and perhaps a format. It runs no code."""

import ast
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from tools import results
from tools.book.markdown import number
from tools.project import ToolError
from tools.results import NewStep, NoSuchRun

Names = Mapping[str, Callable[..., Any]]

# The keywords that every marker takes, if it gives a number.
_COMMON = ("times", "per", "percent", "above", "below", "say")
_PERCENT = {"more": 100, "less": -100}


def _parse(code: str) -> tuple[str, list[Any], dict[str, Any]]:
    match ast.parse(code.strip(), mode="eval").body:
        case ast.Call(ast.Name(name), args, keywords):
            with suppress(ValueError):
                options = {str(each.arg): ast.literal_eval(each.value) for each in keywords}
                return name, list(map(ast.literal_eval, args)), options
    raise ToolError("a marker is one call with literal arguments; a sum goes in tools/book/sums.py")


def _adjusted(
    value: float,
    times: float = 1,
    per: float = 1,
    percent: str = "",
    above: float = -math.inf,
    below: float = math.inf,
    say: str = "",
) -> float | str:
    value = float(value) * times / per
    if percent:
        value = _PERCENT[percent] * (value - 1)
    if not above < value < below:
        raise ToolError(f"this no longer holds, at {value:.4g}: reword the sentence")
    return say or value


def _value(function: Callable[..., Any], args: list[Any], **options: Any) -> Any:
    common = {key: options.pop(key) for key in _COMMON if key in options}
    over = options.pop("over", None)
    over_run = options.pop("over_run", None)
    value = function(*args, **options)
    if over is not None:
        args = [over, *args[1:]]
    if over_run is not None and len(args) > 1:
        args = [args[0], over_run, *args[2:]]
    elif over_run is not None:
        options["run"] = over_run
    if over is not None or over_run is not None:
        value /= function(*args, **options)
    return _adjusted(value, **common) if common else value


def _values(function: Callable[..., Any], args: list[Any], **options: Any) -> list[Any]:
    """The call's value, or with gpu="each" one for every GPU that has the run."""
    if options.get("gpu") != "each":
        return [_value(function, args, **options)]
    values = []
    for gpu in results.GPUS:
        with suppress(NoSuchRun):
            values.append(_value(function, args, **options | {"gpu": gpu}))
    if not values:
        raise ToolError("no GPU has that run")
    return values


def evaluate(marker: str, names: Names) -> str:
    """The text of a marker such as `ratio("08"):.2f`."""
    code, spec = marker, ""
    if found := re.fullmatch(r"(.*):([+,]*\.?\d*[dfeg%])", marker, re.DOTALL):
        code, spec = found.groups()
    name, args, options = _parse(code)
    if name not in names:
        raise ToolError(f"there is no marker {name!r}")
    try:
        values = _values(names[name], args, **options)
    except NewStep:
        return "(not recorded yet)"
    if any(type(value) not in (str, int, float) for value in values):
        raise ToolError(f"it is {values[0]!r}, which is neither text nor a number")
    if isinstance(values[0], str) and not spec:
        return ("\n" if values[0].endswith("\n") else " and ").join(dict.fromkeys(values))
    numbers = sorted(float(value) if isinstance(value, str) else value for value in values)
    ends = (format(end, spec) if spec else number(end) for end in (numbers[0], numbers[-1]))
    return " to ".join(dict.fromkeys(ends))
