"""The functions that a page's markers may call. tutorial/reference/writing.md explains them."""

from collections.abc import Callable
from functools import partial
from inspect import getmembers, isfunction
from pathlib import Path

from tools.book import (
    assembly,
    commands,
    comparison,
    drills,
    emulator_tests,
    exercises,
    groups,
    judge,
    limits,
    model,
    ncu_report,
    package,
    pages,
    profiles,
    readers,
    results,
    source,
    sums,
    tasks,
    trace,
    variants,
)

_WHOLE_MODULES = (
    assembly,
    comparison,
    emulator_tests,
    groups,
    limits,
    model,
    ncu_report,
    package,
    profiles,
    readers,
    results,
    sums,
    variants,
)
_OTHERS = (
    source.listing,
    source.diff,
    source.const,
    trace.counted,
    exercises.solution,
    tasks.task,
    drills.symptom,
    drills.mend,
    drills.drill_gains,
    judge.verdict,
    commands.output,
)


def names_for(page: Path) -> dict[str, Callable[..., object]]:
    """The vocabulary of one page."""
    names: dict[str, Callable[..., object]] = {each.__name__: each for each in _OTHERS}
    for module in _WHOLE_MODULES:
        for name, function in getmembers(module, isfunction):
            if function.__module__ == module.__name__ and not name.startswith("_"):
                names[name] = function
    for links in (pages.navigation, pages.contents, pages.reference_pages):
        names[links.__name__] = partial(links, page)
    return names
