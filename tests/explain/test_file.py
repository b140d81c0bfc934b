"""`make explain FILE=` on the emulator, with mine.cu spoiled in one way at a time."""

import re
from pathlib import Path

import pytest

from tools.book import exercises

MINE = (Path(__file__).parent / "mine.cu").read_text()

# LeetGPU's form has no strides and no stream, and such a file often has a main of its own.
SOLVE = """
__global__ void product(const float* a, const float* b, float* c, int m, int inner, int n) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= m * n) return;
  float sum = 0;
  for (int i = 0; i < inner; ++i) sum += a[index / n * inner + i] * b[i * n + index % n];
  c[index] = sum;
}
extern "C" void solve(const float* a, const float* b, float* c, int m, int inner, int n) {
  product<<<(m * n + 127) / 128, 128>>>(a, b, c, m, inner, n);
  cudaDeviceSynchronize();
}
int main() { return 1; }
"""


def mine_with(**constants):
    source = MINE
    for name, value in constants.items():
        source, count = re.subn(rf"(constexpr int {name} =) \d+", rf"\1 {value}", source)
        assert count == 1
    return source


@pytest.fixture
def explain(make, tmp_path):
    """Returns the screen as one line, so that it does not matter where it was wrapped."""

    def explain(source, shape="64"):
        file = tmp_path / "my kernel.cu"
        file.write_text(source)
        return " ".join(make("explain", f"FILE={file}", f"SHAPE={shape}", status=0).stdout.split())

    return explain


def loads_in(screen):
    if "nvdisasm is not installed" in screen:
        pytest.skip("nvdisasm is not installed")
    listed = re.search(r"Loads: (.*?)\. Stores", screen)[1]
    return {opcode: int(count) for count, opcode in re.findall(r"(\d+) ([\w.]+)", listed)}


def test_a_sound_kernel_gets_its_resources_and_no_blame(explain):
    screen = explain(MINE)
    assert "The result is right at 64x64x64" in screen
    assert re.search(r"\d+ registers a thread, no spills, 2.0 KiB .* \(ptxas, for sm_\d+", screen)
    assert re.search(r"Occupancy [\d.]+%: .* limited by \w+", screen)
    assert "32.0 of a warp's 32 are active" in screen
    assert not re.search("WARNING|Unmerged|swapped", screen)
    assert "LDS.128" in loads_in(screen)
    assert "loads for each FFMA" in screen
    assert "ptxas has merged" in screen


def test_padding_that_stops_the_merging_of_loads_is_named(explain):
    screen = explain(mine_with(kPad=1))
    assert re.search(r"Unmerged my kernel.cu:\d+ .* of left, .* 68 bytes apart", screen)
    assert screen.count("Unmerged") == 1
    assert "LDS.128" not in loads_in(screen)


def test_the_bank_conflict_of_the_costliest_line_is_named(explain):
    screen = explain(exercises.load("04_no_padding").text())
    assert re.search(r"Costliest \S+ \S+ \(shared load 16B\) [^.]* 8-way bank conflict", screen)


def test_a_grid_and_a_block_that_changed_places_are_named(explain):
    screen = explain(mine_with(kSwapped=1), shape="32")
    assert "4.0 of a warp's 32 are active" in screen
    assert "swapped places" in screen


def test_an_array_in_local_memory_is_named(explain):
    assert re.search(r"\d+ bytes of spills or local arrays", explain(mine_with(kHistory=64)))


def test_a_fused_relu_gets_a_warning_and_the_whole_analysis(explain):
    screen = explain(mine_with(kRelu=1))
    assert re.search(r"WARNING At 64x64x64, the result differs .* = 0 for -", screen)
    assert all(label in screen for label in ("Occupancy", "Costliest", "Lanes"))


def test_another_form_is_traced_at_a_large_shape(explain):
    screen = explain(SOLVE, shape="32x32x4096")
    assert "The result is right at 32x32x256" in screen
    assert "product: 8 blocks of 128 threads" in screen
