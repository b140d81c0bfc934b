"""`make exercise NAME=07` and `make try GOAL=07`, as a reader types them."""

import re

import pytest

from tools.book import exercises, tasks
from tools.manifest import find_step, steps
from tools.project import ToolError

WITH_GOALS = [step for step in steps() if step.parent]


@pytest.fixture
def grade(make, tmp_path):
    def grade(name, goal, status, *options):
        file = tmp_path / "mine.cu"
        make("exercise", f"NAME={name}", f"FILE={file}", status=0)
        done = make("try", f"FILE={file}", f"GOAL={goal}", "CASES=shape", *options, status=status)
        return done.stdout + done.stderr

    return grade


def misses(output):
    return re.findall(r"^(\S.*?)  +\S+  (?:at|none) .* MISS$", output, re.MULTILINE)


@pytest.mark.parametrize("step", WITH_GOALS, ids=lambda step: step.number)
def test_a_task_is_the_parent_with_a_specification_and_hints(step):
    text = tasks.load(step.number).text()
    assert find_step(step.parent).path.read_text().partition("\n\n")[2] in text
    assert f"GOAL={step.number}" in text
    assert text.count("/* Hint") == text.partition("/* Hint")[2].count("*/") >= 2
    assert all(line.count("`") % 2 == 0 for line in text.splitlines())  # code can be pasted
    if find_step(step.parent).operation != step.operation:
        assert f"cudaError_t {step.operation}(const " in tasks.load(step.number).specification


def test_a_step_without_a_task_says_which_have_one():
    with pytest.raises(ToolError, match="02 to 34"):
        tasks.load("01")


@pytest.mark.parametrize("name", ["7", " 07 ", "07_double_buffering", "07_double_buffering.cu"])
def test_a_task_is_named_like_a_step(tmp_path, name):
    assert exercises.main(name, str(tmp_path / "mine.cu")) == 0
    assert (tmp_path / "mine.cu").read_text() == tasks.load("07").text()


def test_the_file_as_it_is_handed_out_misses_and_is_told_why(grade):
    output = grade("07", "7", 2)
    assert re.search(r"^your_kernel.* ok", output, re.MULTILINE)
    assert re.search(r"in flight +0%  at least 50% +MISS", output)
    assert "Start to load a later tile" in output


def test_a_file_of_another_type_is_told_so(grade):
    assert "It is for FP16 or BF16" in grade("09", "09", 2)


def test_a_file_of_another_operation_is_told_what_to_define(grade):
    assert "is NOT MET: it grades a function `attention`" in grade("02", "29", 2)


def test_another_way_to_write_the_idea_meets_the_goal(grade):
    assert "Goal 07_double_buffering is MET" in grade("07_tiles_only", "07", 0)


@pytest.mark.parametrize(
    ("name", "missed"),
    [
        ("04_pad_by_one", "wavefronts of shared loads for a warp's multiply-add"),
        ("04_lanes_in_a_row", "wavefronts of shared loads for a warp's multiply-add"),
        ("10_short_swizzle", "worst bank conflict of a shared load"),
        ("14_no_overlap", "multiply-adds done while a global load is in flight"),
    ],
)
def test_half_of_the_idea_misses_on_the_other_half(grade, name, missed):
    assert misses(grade(name, name[:2], 2)) == [missed]


def test_step_04_without_its_padding_is_told_of_the_conflict(grade):
    assert re.search(r"shared load +8-way  none +MISS", grade("04_no_padding", "04", 2))


def test_a_wrong_kernel_is_not_graded(grade):
    output = grade("03_broken_barrier", "03", 2)
    assert "race" in output
    assert "Goal" not in output


def test_a_step_without_a_goal_is_refused(grade):
    assert "choose a step from 02 to 34" in grade("02", "01", 2)


@pytest.mark.parametrize(
    ("goal", "old", "new", "miss"),
    [
        ("05", "(kThreads, kBlocksPerSm)", "(kThreads, 4)", "bytes of local memory"),
        ("06", "store4<kAligned>(", "store4<false>(", "bytes of C that are stored"),
    ],
)
def test_a_goal_counts_spills_and_the_stores_to_c(make, tmp_path, goal, old, new, miss):
    source = find_step(goal).path.read_text()
    assert old in source
    (tmp_path / "mine.cu").write_text(source.replace(old, new))
    done = make("try", f"FILE={tmp_path}/mine.cu", f"GOAL={goal}", "CASES=shape", status=2)
    assert [each[: len(miss)] for each in misses(done.stdout)] == [miss]
