"""Records a GPU's profiles/ for bench/results/. record.sh runs it."""

import argparse
import sys
import tempfile
from pathlib import Path

from tools.manifest import steps
from tools.profile import ncu
from tools.profile.recording import ProfileError, parse, stem_of, usual_shape
from tools.project import command

STEPS = [step.name for step in steps() if not step.own_card]

# Besides every step in its usual type at the usual shape: what the chapters compare.
MORE_CALLS = (
    "cublas fp32 4096x4096x4096",
    "cublas bf16 4096x4096x4096",
    "09 fp16 4096x4096x4096",
    "12 bf16 4096x4096x128",
    *(f"{name} bf16 128x4096x14336" for name in ("18", "19")),
    *(f"{name} bf16 8192" for name in ("13", "14", "15", "16", "17", "18", "cublas")),
    *(f"{name} bf16 16384" for name in ("11", "12")),
    *(f"{name} fp32 1024" for name in ("08", "21")),
    *(f"{name} fp32 4095x4097x4093" for name in ("07", "08", "21")),
    "23 bf16 4096x4096x4096 layout=nt",
    *(f"{name} bf16 4096x4096x128 layout=nt batch=64" for name in ("24", "26")),
    *(f"{name} bf16 4096x128x4096 batch=64" for name in ("24", "26")),
    "25 bf16 8192x3072x768 layout=nt",
    *(f"{name} bf16 8192x3072x768 layout=nt epilogue=bias+gelu_tanh" for name in ("25", "26")),
    "27 fp8 4096x4096x4096 scales=blocks",
    *(f"28 bf16 {m}x28672x4096" for m in (1, 32)),
    *(f"{name} bf16 4096x4096x128 batch=4 heads=32" for name in ("29", "30")),
    "30 bf16 4096x4096x64 batch=4 heads=32",
    "31 bf16 64x64x262144 layout=tn",
    *(f"32 bf16 {m}x1536x2048 layout=nt groups=128" for m in (128, 32768)),
)


@command
def record(programs: Path, folder: Path, wanted: list[str]) -> None:
    """Nothing is replaced unless everything succeeds."""
    calls = [*(f"{step} usual {usual_shape(step)}" for step in STEPS), *MORE_CALLS]
    calls = [call for call in calls if call.startswith(tuple(wanted or [""]))]
    if not calls:
        raise ProfileError(f"no call begins with {' or '.join(wanted)}", 2)
    with tempfile.TemporaryDirectory() as draft:
        report = Path(draft, "all.ncu-rep")
        launched = ncu.collect([str(programs / "launch_calls"), *calls], report)
        stems = [stem_of(x["name"], x["dtype"], x["shape"], x.get("fields", "")) for x in launched]
        texts = dict(zip(stems, ncu.export(report, launched), strict=True))
    for stem, text in texts.items():
        parse(text, stem)

    (folder / "profiles").mkdir(parents=True, exist_ok=True)
    for stem, text in texts.items():
        (folder / "profiles" / f"{stem}.txt").write_text(text, encoding="utf-8")
    print(f"Saved {len(texts)} files in {folder}/profiles/")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the build's bin folder")
    parser.add_argument("folder", type=Path, help="such as bench/results/h200")
    parser.add_argument("calls", nargs="*", help='only those that begin so, as 21 or "08 fp32"')
    given = parser.parse_args()
    sys.exit(record(given.programs, given.folder, given.calls))
