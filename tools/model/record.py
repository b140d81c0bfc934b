"""Measures, profiles or predicts the sample. bench/model/record.sh runs it."""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.model.sample import SHAPES, kernels
from tools.profile import metrics, ncu
from tools.profile.recording import load_all, usual_shape
from tools.profile.verdict import PATH_METRICS
from tools.project import BUILD, build, command

CALLS = [f"{kernel.name} {kernel.dtype} {shape}" for kernel in kernels() for shape in SHAPES]


def measure(folder: Path) -> None:
    build("sample_bench")
    flags = [f"--steps={','.join(kernel.name for kernel in kernels())}", "--dtype=fp32,fp16"]
    flags += [f"--shape={','.join(SHAPES)}", "--repeats=5", f"--json={folder}/model/measured.json"]
    program = os.path.relpath(BUILD / "bin/sample_bench")  # the results file keeps this name
    subprocess.run([program, "--backend=gpu", *flags], check=True)


def profile(folder: Path) -> None:
    """Saves how busy each path of each call's longest kernel is, in percent."""
    build("launch_sample")
    wanted = (metrics.NANOSECONDS, *PATH_METRICS.values())
    with tempfile.TemporaryDirectory() as draft:
        report = Path(draft, "all.ncu-rep")
        launched = ncu.collect([str(BUILD / "bin/launch_sample"), *CALLS], report, wanted=wanted)
        longest = ncu.longest_kernels(report, wanted)
    rows = [
        [call["name"], call["shape"], *(kernel[name] for name in PATH_METRICS.values())]
        for call, kernel in zip(launched, longest, strict=True)
    ]
    with (folder / "model/profiled.csv").open("w", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([["name", "shape", *PATH_METRICS], *rows])


def predict(folder: Path) -> None:
    """The sample, and each step that has been profiled at its usual shape."""
    build("predict_calls")
    steps = [
        f"{it.name} {it.dtype} {usual_shape(it.name)}"
        for it in load_all()
        if it.name != "cublas" and it.stem.endswith(usual_shape(it.name)) and it.dtype != "fp16"
    ]
    calls = [*CALLS, *steps]

    def lines(part: list[str]) -> str:
        return subprocess.check_output([BUILD / "bin/predict_calls", folder.name, *part], text=True)

    with ThreadPoolExecutor(2) as pool:
        text = "".join(pool.map(lines, (calls[i : i + 16] for i in range(0, len(calls), 16))))
    (folder / "model/predicted.csv").write_text("name,dtype,shape,tflops,limiter\n" + text, "utf-8")


@command
def main() -> None:
    parts = {"measured": measure, "profiled": profile, "predicted": predict}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path, help="such as bench/results/h100")
    args = parser.parse_args()
    parts[args.part](args.folder)


if __name__ == "__main__":
    sys.exit(main())
