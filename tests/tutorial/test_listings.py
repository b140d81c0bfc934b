"""Listings, diffs, constants and traces, against the real steps."""

import pytest

from tools.book import source, trace
from tools.manifest import steps
from tools.project import ROOT, ToolError, read


@pytest.mark.parametrize("path", sorted((ROOT / "steps").rglob("*.cu*")), ids=lambda x: x.name)
def test_every_definition_has_a_name_and_is_whole(path):
    assert source.definitions(path) or "\n#define " in read(path)
    for definition in source.definitions(path):
        code = "".join(map(source.code_of, definition.lines))
        assert definition.name
        assert code.count("{") == code.count("}")


def test_every_step_has_a_kernel():
    for step in steps():
        assert "__global__" in source.listing(step.name, f"{step.operation}_kernel")


def test_a_diff_is_against_the_parent():
    assert source.diff("20") == source.diff("20", against="18") != source.diff("20", against="19")


def test_a_listing_is_the_source_with_its_comment():
    text = source.listing("01", "gemm").removeprefix("```cpp\n").removesuffix("```\n")
    assert text in read(steps()[0].path)
    assert text.startswith("/// C = ")
    assert text.endswith("\n}\n")


def test_start_alone_gives_one_statement():
    lines = source.listing("01", "gemm_kernel", start="for (").splitlines()[1:-1]
    assert [line[:5] for line in lines] == ["for (", "  sum", "}"]


def test_a_diff_holds_only_the_lesson():
    changed = [line for line in source.diff("02").splitlines() if line[:1] in "+-"]
    assert changed
    assert all("threadIdx" in line or "Neighbouring" in line for line in changed)


def test_constants_are_worked_out():
    rows, cols = source.const("01", "kBlockM"), source.const("01", "kBlockN")
    assert source.const("01", "kThreads") == rows * cols


@pytest.mark.parametrize(
    "call",
    [
        lambda: source.listing("01", "no_such_function"),
        lambda: source.listing("01", "gemm", start="no such line"),
        lambda: source.diff("02", "store_result"),
        lambda: source.const("01", "kNothing"),
        lambda: source.listing("00"),
    ],
)
def test_what_is_gone_is_an_error(call):
    with pytest.raises(ToolError):
        call()


def test_a_trace_shows_the_lanes_of_the_real_kernel(monkeypatch):
    monkeypatch.setattr(trace, "build", lambda *targets: None)  # ctest's build has them
    first = trace.trace("01", "32x32x16").requests("A")[0]
    assert first.elements(ld=16) == {lane: (lane, 0) for lane in range(32)}
    assert len(first.sectors()) == 32
    assert trace.counted("05", "worst_conflict", "load_fragments", shape="32") == 1
    assert trace.counted("05", "worst_conflict", "load_tile", shared=True, shape="32") == 2
