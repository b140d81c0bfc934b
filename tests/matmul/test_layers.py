"""The commands with a layer's fields, on the emulator."""

import re
from pathlib import Path

import pytest

from tools.manifest import find_step
from tools.tune.source import Source

SLIPS = Path(__file__).with_name("slips.cu")


def rows(output):
    """Each step's number, or "tuned" or "your", with the first word of its check."""
    return dict(re.findall(r"^(\d\d|tuned|your)(?:_\w+)? +(?:\(!\) +)?(\w+)", output, re.MULTILINE))


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        (["OP=matmul"], "19 22 23 24 25 26 31 tuned"),
        (["LAYOUT= TN"], "23 24 25 26 31 tuned"),
        (["BATCH=3", "BATCHING=heads"], "24 25 26 31 tuned"),
        (["EPILOGUE=bias + SwiGLU", "OUTPUT=fp32", "BETA=1"], "25 26 31 tuned"),
        (["STEPS=22,23"], "22 23"),
        (["STEP=ping_pong"], "26"),
        (["STEPS=08, Tuned"], "08 tuned"),
        (["STEP=tuned", "DTYPE=fp32", "LAYOUT=tn", "EPILOGUE=bias+gelu"], "tuned"),
    ],
)
def test_a_field_or_a_step_picks_the_operation(make, options, numbers):
    output = make("bench", "SHAPE=24x40x72", *options, status=0).stdout
    assert rows(output) == dict.fromkeys(numbers.split(), "ok")
    assert all(len(line) <= 100 for line in output.splitlines()[3:])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["bench", "SUITE=attention", "LIMIT=1e8"], "too much to emulate"),
        (["bench", "LAYOUT=row"], "unknown layout 'row'"),
        (["explain", "STEP=23", "BATCH=2"], "23_transposes takes no batch"),
        (["profile", "STEP=25", "FORMULA=x"], "FORMULA needs a GPU"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_cause(make, words, cause):
    assert cause in make(*words, status=2).stderr


def test_explain_traces_a_batch(make):
    output = make("explain", "STEP=24", "SHAPE=64", "BATCH=500", "LAYOUT=nt", status=0).stdout
    assert "64x64x64 BF16, layout nt, batch 500" in output
    assert "The result is right" in output


def test_a_custom_epilogue_passes_with_its_own_formula_and_no_other(make):
    words = ["try", f"FILE={SLIPS}", "SHAPE=24x40x72", "EPILOGUE=bias"]
    output = make(*words, "FORMULA=x / (1 + abs(x))", status=0).stdout
    assert re.search(r"^BF16: all \d+ cases pass", output, re.MULTILINE)
    assert "refuses" not in output
    assert rows(output) == {"your": "ok"}

    output = make(*words, "FORMULA=x / (1.01 + abs(x))", "CASES=shape", status=2).stdout
    assert "FAILS on the given problem" in output


@pytest.mark.parametrize("number", ["23", "24", "25", "31"])
def test_tune_finds_a_steps_tiles_and_lifts_its_limit_on_shared_memory(number):
    source = Source(find_step(number).path)
    assert source.fields[:2] == ["block_m", "block_n"]
    candidate = source.each_tile_alone()[-1]
    copy = source.copy_with(candidate)
    assert f"[] = {{{source.row_of(candidate)}}};" in copy
    assert "kBytes > 0" in copy


@pytest.mark.parametrize(
    ("options", "types"),
    [
        (["STEPS=tuned"], ["FP32", "BF16"]),
        (["STEPS=25,tuned"], ["BF16"]),
        (["STEPS=tuned", "DTYPE=fp8"], ["FP8"]),
    ],
)
def test_the_library_adds_no_type_to_those_of_the_steps(make, options, types):
    output = make("bench", "SHAPE=24x40x128", *options, status=0).stdout
    assert re.findall(r"^24x40x128 (\w+)", output, re.MULTILINE) == types


def test_several_shapes_get_the_best_step_and_the_library(make):
    output = make("bench", "SHAPE=8x8x8,16x8x8", "LAYOUT=nt", status=0).stdout
    assert rows(output) == {"26": "ok", "tuned": "ok"}


def test_the_library_explains_the_kernel_that_it_picks(make):
    output = make("explain", "STEP=tuned", "OP=int4_linear", "SHAPE=8x64x256", status=0).stdout
    assert output.count("tuned, 8x64x256 BF16") == 1
    assert "28_int4.cu:" in output
