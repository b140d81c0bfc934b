"""The pages' numbers are those of the recorded files."""

import json
import re

import pytest

from tools.book import ncu_report, readers, results, variants
from tools.book.calls import evaluate
from tools.project import ToolError
from tools.results import RECORDED


def test_a_figure_is_that_of_its_own_row():
    rows = json.loads((RECORDED / "h200/ladder.json").read_text())["benchmarks"]
    timed = {x["name"].split("/")[0]: x for x in rows if x["name"][0].isdigit() and x.get("graph")}
    assert len(timed) >= 20
    for name, row in timed.items():
        assert results.ratio(name) == row["ratio_to_cublas"]
        flops = 2 * row["m"] * row["n"] * row["k"]
        assert results.tflops(name) == pytest.approx(flops / results.ms(name) / 1e9)


def test_changes_are_measured_one_by_one_in_the_run_of_the_exercises():
    rows = json.loads((RECORDED / "h200/exercises.json").read_text())["benchmarks"]
    ms = {row["name"].split("/")[0]: row["real_time"] for row in rows}
    times = [ms["07_double_buffering"], ms["exercise_08_lanes_in_rows"], ms["08_warp_tiling"]]
    table = variants.one_by_one({"07": "a", "08_lanes_in_rows": "b", "08": "c"})
    gains = [line.split("|")[-2].strip() for line in table.splitlines()[2:]]
    assert gains == ["", f"{times[0] / times[1]:.2f}×", f"{times[1] / times[2]:.2f}×"]
    with pytest.raises(ToolError, match="no row"):
        variants.speedup("12_snake", "12")


def test_a_table_sets_steps_only_beside_cublas_of_their_type():
    rows = [line.split(" | ")[:2] for line in results.table("07", "08").splitlines()[2:]]
    assert [name[2:4] for name, _ in rows] == ["07", "08", "cu"]
    assert {dtype for _, dtype in rows} == {"FP32"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["cublas"], "say which"), (["08", "nothing"], "no run"), (["08", "ladder", 7], "no row")],
)
def test_no_figure_is_guessed(arguments, message):
    with pytest.raises(ToolError, match=message):
        results.tflops(*arguments)


def test_a_gain_is_over_the_parent_in_the_same_type():
    assert results.gain("19") == results.ms("18") / results.ms("19")
    assert results.gain("20", against="08") == results.ms("08") / results.ms("20")
    for step in ("09", "20"):  # their parents have another type
        assert results.table(step).splitlines()[2].split(" | ")[6] == ""
        with pytest.raises(ToolError, match="did not run the same problem"):
            results.gain(step)


@pytest.fixture
def two_gpus(tmp_path, monkeypatch):
    """Made-up suites of three shapes. Only the second GPU has timed cuBLASLt."""
    ratios = {"a": [{"ratio_to_cublas": x} for x in (0.5, 1, 16)]}
    ratios["b"] = [{"ratio_to_cublas": 2 * x, "ratio_to_best": x} for x in (0.25, 1, 4)]
    for gpu, rows in ratios.items():
        names = (f"19_split_k/BF16/{m}x8x8/iterations:1" for m in (1, 2, 3))
        runs = [row | {"name": name, "gflops": 1} for name, row in zip(names, rows, strict=True)]
        document = {"context": {"gemm_format": "1", "gpu": gpu.upper()}, "benchmarks": runs}
        (tmp_path / gpu).mkdir()
        for run in ("ladder", "suite", f"only_{gpu}"):
            (tmp_path / gpu / f"{run}.json").write_text(json.dumps(document))
    monkeypatch.setattr("tools.results.RECORDED", tmp_path)
    monkeypatch.setattr("tools.results.GPUS", ("a", "b"))


def test_the_headline_has_each_gpu_and_each_baseline(two_gpus):
    assert results.headline("19", "suite").splitlines()[2:] == [
        "| A | cuBLAS's default | 2.00 | 1.00 | 0.50 | 16.00 |",
        "| B | cuBLAS's default | 2.00 | 2.00 | 0.50 | 8.00 |",
        "| B | the best baseline | 1.00 | 1.00 | 0.25 | 4.00 |",
    ]


def test_a_marker_can_cover_each_gpu(two_gpus):
    def text(marker):
        return evaluate(marker, vars(results))

    assert text('median_ratio("19", "suite", gpu="each"):.1f') == "1.0 to 2.0"
    assert text('median_ratio("19", "only_b", gpu="each"):.1f') == "2.0"
    assert text('machine(gpu="each")') == "A and B"
    assert text('ratio_grid("19", "suite", gpu="each")').count("N × K") == 2
    with pytest.raises(ToolError, match="no longer holds, at 2"):
        text('median_ratio("19", "suite", gpu="each", below=1.5, say="level")')
    with pytest.raises(ToolError, match="no ratio_to_best"):
        text('median_ratio("19", "suite", gpu="a", against="best")')


@pytest.fixture
def layers(tmp_path, monkeypatch):
    """Made-up runs of matmul: two with fields of their own, and a suite of batches."""
    (tmp_path / "layers").mkdir()
    for run, fields, counters in (
        ("plain", {"layout": "nt"}, {"gflops": 4e3, "layout": 1}),
        ("fused", {"layout": "nt", "epilogue": "relu"}, {"gflops": 3e3, "layout": 1}),
        ("heads", {}, {"gflops": 1e3, "layout": 1, "batch": 64}),
    ):
        rows = [
            counters | {"name": f"{name}/BF16/1x2x3/iterations:1", "ratio_to_cublas": 1}
            for name in ("25_epilogues", "cuBLAS")
        ]
        context = {"gemm_format": "1", "gpu": "G", "mode": "burst"} | fields
        document = {"context": context, "benchmarks": rows}
        (tmp_path / f"layers/{run}.json").write_text(json.dumps(document))
    monkeypatch.setattr("tools.results.RECORDED", tmp_path)


def test_a_table_states_the_fields_of_its_run_and_of_its_rows(layers):
    assert "| G, 1 × 2 × 3, layout=nt epilogue=relu |" in results.table(run="fused", gpu="layers")
    assert "| 64 of 1 × 2 × 3, nt |" in results.ratio_table("heads", {"25": "x"}, "layers")


def test_runs_are_set_side_by_side(layers):
    for run in ('"fused"', 'run="fused"'):
        marker = f'tflops("25", {run}, gpu="layers", over_run="plain")'
        assert evaluate(marker, vars(results)) == "0.750"
    table = results.runs_table({"plain": "a", "fused": "b"}, "25", gpu="layers")
    assert table.splitlines()[2:] == ["| a | 4.00 | 1.00 | 4.00 |", "| b | 3.00 | 1.00 | 3.00 |"]


def test_a_readers_runs_are_shown_and_change_nothing_else(tmp_path, monkeypatch):
    ladder, sizes = (
        json.loads((RECORDED / f"h200/{run}.json").read_text()) for run in ("ladder", "sizes")
    )
    before = evaluate('machine(gpu="each")', vars(results))
    ladder["context"]["gpu"] = "T4 | <b>mine</b> {{ x }}"
    ladder["benchmarks"] = [row for row in ladder["benchmarks"] if row["name"][:2] in ("08", "cu")]
    ladder["benchmarks"][0]["name"] = "your_kernel" + ladder["benchmarks"][0]["name"][14:]
    for row in ladder["benchmarks"]:
        del row["percent_of_peak"]  # as on a card whose peak is not known
    for gpu in ("h100", "h200"):
        (tmp_path / gpu).symlink_to(RECORDED / gpu)
    monkeypatch.setattr("tools.results.RECORDED", tmp_path)
    assert "|" not in readers.other_gpus()

    (tmp_path / "my card").mkdir()
    (tmp_path / "my card/ladder.json").write_text(json.dumps(ladder), "utf-8-sig")
    (tmp_path / "my card/any name.json").write_text(json.dumps(sizes))
    page = readers.other_gpus()
    speed = ladder["benchmarks"][0]
    assert re.search(rf"your_kernel \| FP32 .* \| +\| {speed['ratio_to_cublas']:.3f} \|", page)
    assert re.search(r"^\| 8192³ \| 1\.\d\d \|", page, re.MULTILINE)
    assert "T4 " in page and not re.search(r"<b>|T4 \||\{\{", page)
    assert evaluate('machine(gpu="each")', vars(results)) == before

    (tmp_path / "my card/cut.json").write_text("{")
    with pytest.raises(ToolError, match=r"cut\.json"):
        readers.other_gpus()


def test_a_figure_of_the_profilers_report_is_found_by_its_whole_name_and_in_bytes():
    loaded = (4096 // 128) ** 2 * 2 * 128 * 4096 * 4
    assert ncu_report.reported("l1tex__m_xbar2l1tex_read_bytes.sum") == pytest.approx(loaded, 0.01)
    assert ncu_report.reported("l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum") == loaded / 128
    with pytest.raises(ToolError, match="no 'DRAM'"):
        ncu_report.reported("DRAM")
