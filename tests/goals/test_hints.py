"""Whatever a task puts between backticks is in the reader's file already, or compiles in it."""

import re

import pytest

from tools.book import tasks
from tools.book.source import code_of
from tools.manifest import STEPS, find_step, steps, with_headers
from tools.project import BUILD

NUMBERS = [step.number for step in steps() if step.parent]
# What the prose of the tasks speaks of, and does not declare.
EVERYWHERE = (
    "using T = __half; int i, j, k, l, r, t, v, row, col, lane, warp, sm_count; float x, y;"
)
GIVEN = {
    "03": "int c; float tile[32][32]; Matrix<const float> a;",
    "04": "constexpr int kPad = 4;",
    "06": "Tiles tiles;",
    "10": "int s; T values[32][32];",
    "11": "constexpr int kStages = 3;",
    "15": "Accumulators acc;",
    "19": "int k_tiles; float alpha, beta; Matrix<T> c;",
    "20": "int cols;",
    "22": "Matrix<T> c;",
    "23": "Matmul<T> args;",
    "24": "Matmul<T> args; Operands<T> operands; Schedule<128, 128, 16> schedule;",
    "25": "using C = WarpConfig<T, kTiles, 0>; constexpr bool kTransposeB = true; int product;"
    "Matmul<T> args; Operands<T> operands; C::Accumulators acc; C::Output out;",
    "26": "using C = Config<T, 64, 256>; Shared<C> shared; C::PipelineState state; Team team;"
    "Matmul<T> args; int cluster, clusters, phase;",
    "27": "ScaledMatmul args;",
    "28": "Int4Linear<T> args; int group, strip, step; uint32_t word;",
    "29": "Attention<T> args; int h; float left[4], right[4];",
    "30": "float scores[16][4], out[16][4]; uint32_t q[8][4], p[8][4];"
    "Panel<T, 128> keys[2], values[2];",
    "31": "Matmul<T> args; Matrix<T> stored; int tiles, first, sharers; int64_t line;"
    "cudaStream_t stream;",
    "32": "Grouped<T> args; Operands<T> operands; Scratch scratch(nullptr); cudaStream_t stream;"
    "int group, start, end;",
    "33": "Tiles<T> tiles; uint32_t sums; Mbarrier empty; float values[16];",
    "34": "Tiles<T> tiles; Matrix<T> c; uint32_t sums; Mbarrier full, drained;",
}
DEFINED_IN_HEADERS = {
    name
    for path in (STEPS / "include").rglob("*.cuh")
    for pattern in (
        r"^(?:struct|class|using) (?:alignas\S+ )?(\w+)",
        r"^\w[^(\n]* (?!alignas)(\w+)\(",
    )
    for name in re.findall(pattern, path.read_text(), re.MULTILINE)
}


def code_in(paths):
    return "\n".join(code_of(line) for path in paths for line in path.read_text().splitlines())


def words(code):
    return set(re.findall(r"[A-Za-z_]\w*", code))


class Hints:
    """The code of one task."""

    def __init__(self, number):
        task = tasks.load(number)
        spans = re.findall("`(.+?)`", " ".join([task.specification, *task.hints]))
        self.number = number
        self.parent = find_step(task.step.parent).path
        self.headers = [span for span in spans if span.endswith((".cuh", ".h>"))]
        self.spans = [span for span in spans if span not in self.headers]
        ours = [STEPS / name for name in self.headers if name.endswith(".cuh")]
        self.given = EVERYWHERE + GIVEN.get(number, "")
        self.in_sight = words(code_in(x for top in [self.parent, *ours] for x in with_headers(top)))

    def source(self):
        """The spans in order, each in sight of the later ones, in the namespace of the parent."""
        own = code_in([self.parent])
        outside, inside = [], []
        for span in self.spans:
            if span in self.in_sight or re.search(rf"(?<!\w){re.escape(span)}(?!\w)", own):
                continue
            if "__grid_constant__" in span:
                outside.append(f"__global__ void kernel({span}) {{}}")
            elif span.startswith("__device__"):
                outside.append(f"struct Tile {{ using T = __half; {span}; }};")
            else:
                is_name = re.fullmatch(r"wmma::\w+", span)
                inside.append(f"{'using ' * bool(is_name)}{span}; {{")
        headers = (x if x[0] == "<" else f'"{x}"' for x in [self.parent.name, *self.headers])
        return "\n".join(
            [
                *(f"#include {name}" for name in headers),
                f'#line 1 "{self.number}.task"',
                re.search(r"^namespace gemm_steps::\w+", own, re.MULTILINE)[0],
                f"::task_{self.number} {{",
                *outside,
                f"__host__ __device__ void hints() {{ {self.given} {{",
                *inside,
                "}" * (len(inside) + 3),
            ]
        )


def compile_hints(run, folder, sources):
    """One run of nvcc's front end for them all, since one for each would take a minute."""
    lines = "\n".join(["#include <cuda_fp16.h>", *sources]).splitlines()
    once = (x for n, x in enumerate(lines) if not x.startswith("#include") or x not in lines[:n])
    (folder / "hints.cu").write_text("\n".join(once) + "\n")
    flags = "-std=c++17", "-arch=sm_90a", "-w", "-ptx", "-fdevice-syntax-only", f"-I{STEPS}"
    cache = dict(
        re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    )
    nvcc = cache["GEMM_EMULATOR_NVCC"], "-ccbin", cache["CMAKE_CXX_COMPILER"]
    return run(*nvcc, *flags, "hints.cu", cwd=folder)


def test_every_hint_compiles_as_written(run, tmp_path):
    done = compile_hints(run, tmp_path, [Hints(number).source() for number in NUMBERS])
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_call_without_its_argument_does_not(run, tmp_path):
    hints = Hints("15")
    hints.spans.append("wgmma_wait<1>()")
    done = compile_hints(run, tmp_path, [hints.source()])
    assert re.search(r"15\.task.*error.*wgmma_wait", done.stderr)


@pytest.mark.parametrize("number", NUMBERS)
def test_a_task_names_every_header_that_its_hints_need(number):
    """In the one file above, a task could lean on a header that another has included."""
    hints = Hints(number)
    used = words(" ".join(hints.spans))
    missing = (used & DEFINED_IN_HEADERS) - hints.in_sight
    assert missing == set()
