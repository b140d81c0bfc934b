"""`make lab` without a GPU, the builds with other constants, and what the recorded labs show."""

import shutil

import pytest

from tools import constants
from tools.plot.traffic import PROFILE, load_traffic, render
from tools.project import ROOT, ToolError
from tools.results import RECORDED, recorded

PLOTTED = ("ceilings", "latency", "occupancy", "banks", "tile_order", "power")
LABS = (*PLOTTED, "requests", "library", "experts", "planner")


@pytest.fixture
def make_lab(run, tmp_path):
    """Runs `make lab` in a copy that has no matplotlib, and cannot install it."""
    for part in ("tools", "common/cards", "bench/results/h200/labs"):
        shutil.copytree(ROOT / part, tmp_path / part)
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / "tools/scripts/python.sh").write_text("#!/bin/sh\nexit 1\n")
    return lambda name: run("make", "lab", "BACKEND=cpu", f"NAME={name}", cwd=tmp_path)


@pytest.mark.parametrize("name", LABS)
def test_a_lab_without_a_gpu_shows_its_recording_and_says_so(make_lab, name):
    result = make_lab(name)
    assert result.returncode == 0
    assert result.stdout.startswith("RECORDED on another machine")
    assert (RECORDED / "h200/labs" / f"{name}.txt").read_text() in result.stdout
    assert ("plot was not drawn" in result.stderr) == (name in PLOTTED)


@pytest.mark.parametrize("typed", ["Tile-Order", " TILE_ORDER\r", "tile order"])
def test_a_name_may_be_typed_loosely(make_lab, typed):
    assert make_lab(typed).stdout == make_lab("tile_order").stdout != ""


@pytest.mark.parametrize("typed", ["bank", "banks power", "../labs/banks", "*", "$(touch x)'", " "])
def test_an_unknown_lab_is_refused(make_lab, typed):
    result = make_lab(typed)
    assert result.returncode != 0
    assert result.stdout == ""
    assert "unknown lab" in result.stderr or "needs NAME" in result.stderr


def test_a_build_differs_from_its_step_only_in_the_constants(tmp_path):
    step, copy = ROOT / "steps/05_register_blocking.cu", tmp_path / "copy.cu"
    assert constants.main(step, copy, "kBlock=48") == 2 and not copy.exists()
    assert constants.main(step, copy, "kThreadM=3", "kBlockM=48") == 0
    lines = zip(step.read_text().splitlines(), copy.read_text().splitlines(), strict=True)
    changed = [new.split(";")[0] for old, new in lines if old != new]
    assert changed == ["constexpr int kBlockM = 48", "constexpr int kThreadM = 3"]


def test_the_recorded_ceilings_are_near_the_known_peaks():
    ceilings = recorded("labs/ceilings")
    assert 90 < ceilings.table("arithmetic")["fp32"]["percent_of_peak"] <= 100
    assert 85 < ceilings.table("memory")["DRAM"]["percent_of_peak"] <= 100


def test_the_recorded_loads_took_as_long_as_their_predicted_wavefronts():
    for row in recorded("labs/banks").table("stride").values():
        for bits in (32, 64, 128):
            assert row[f"cycles_{bits}"] == pytest.approx(row[f"wavefronts_{bits}"], rel=0.1)


def test_the_recorded_traffic_covers_each_timed_case_and_reads_all_of_a_and_b():
    traffic = load_traffic()
    assert render(traffic) == (RECORDED / "h200/labs/tile_order_traffic.txt").read_text()
    for shape, times in recorded("labs/tile_order").table("time").items():
        m, n, k = map(int, shape.split("x"))
        assert {f"ms_{group}" for group in traffic.dram[shape]} == {
            key for key in times if key.startswith("ms_")
        }
        for moved in (traffic.dram, traffic.l2):
            assert min(moved[shape].values()) >= 2 * k * (m + n)


def test_a_profile_that_lacks_a_launch_is_refused(tmp_path):
    cut = tmp_path / "cut.txt"
    cut.write_text("\n".join(PROFILE.read_text().splitlines()[:-2]))
    with pytest.raises(ToolError, match="for some launch"):
        load_traffic(cut)
