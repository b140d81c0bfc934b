"""The sums that the chapters work out in words. Every public function here is a marker."""

import math

from tools.book.profiles import profiled, stalled
from tools.book.results import clock, lab, machine, ms, peak, percent, tflops
from tools.book.source import const

WARP_FMAS = 4096**3 / 32  # warp-wide multiply-adds in the usual problem
TENSOR_FLOP_PER_CYCLE = 4096  # of one Hopper SM
SPECIAL_PER_CYCLE = 16  # results of one SM's special function unit


def peak_ms(step: str, m: int = 4096, n: int = 4096, k: int = 4096) -> float:
    """The time of a product at the peak of the unit that a step uses."""
    return 2 * m * n * k / peak(step) / 1e9


def dram_ms(megabytes: float) -> float:
    """The time that DRAM needs for them, at its peak."""
    return megabytes / float(machine("memory_gb_per_s"))


def flop_per_dram_byte(step: str) -> float:
    """The ridge of the roofline."""
    return 1e3 * peak(step) / lab("ceilings", "memory/DRAM", "gb_per_s")


def path_ms(level: str, gigabytes: float) -> float:
    """The time that "shared", "L2" or "DRAM" needs for them, at the lab's rate."""
    return 1e3 * gigabytes / lab("ceilings", f"memory/{level}", "gb_per_s")


def instruction_ms(instruction: str, gigaflop: float) -> float:
    """The time that "fp32", "mma.sync" or "wgmma" needs for them, at the lab's rate."""
    return gigaflop / lab("ceilings", f"arithmetic/{instruction}", "tflops")


def special_ms(*results: int) -> float:
    """The time that the special function units need for the product of these numbers."""
    per_ms = SPECIAL_PER_CYCLE * int(machine("sms")) * float(machine("clock_mhz")) * 1e3
    return math.prod(results) / per_ms


def epilogue_ms(step: str, run: str, shape: str) -> float:
    """How much longer a layer takes with that run's epilogue than with none."""
    return ms(step, run, shape) - ms(step, "linear", shape)


def lab_ratio(name: str, key: str, row: str, other_row: str = "", other_key: str = "") -> float:
    """One figure of a lab over another."""
    return lab(name, row, key) / lab(name, other_row or row, other_key or key)


def lab_cycles(name: str, row: str, *work: int) -> float:
    """The cycles that an SM needs for the product of these numbers, at a lab's rate."""
    return math.prod(work) / lab(name, row, "per_clock")


def step_cycles(step: str, run: str, shape: str, *multiply_adds: int) -> float:
    """The cycles that an SM needs for the product of these numbers, at a step's speed and clock."""
    per_cycle = 1e6 * tflops(step, run, shape) / clock(step, run, shape) / int(machine("sms", run))
    return 2 * math.prod(multiply_adds) / per_cycle


def wavefronts_ms(wavefronts: float) -> float:
    """The time of 4096^3 if each warp-wide multiply-add takes so many wavefronts."""
    return wavefronts * WARP_FMAS / (int(machine("sms")) * float(machine("clock_mhz")) * 1e3)


def over_wavefronts(step: str, wavefronts: float) -> float:
    """A step's time over that of so many wavefronts."""
    return ms(step) / wavefronts_ms(wavefronts)


def wavefronts_per_fma(step: str) -> float:
    """All the wavefronts through L1 that the profiler counted, for each warp-wide multiply-add."""
    return profiled(step, "l1_bytes") / 128 / WARP_FMAS


def instructions_per_fma(step: str) -> float:
    return profiled(step, "instructions") / WARP_FMAS


def fma_share(step: str, of_cycles: bool = False) -> float:
    """The percent of the instructions, or of the cycles, that issue a multiply-add."""
    return (profiled(step, "issue") if of_cycles else 100) / instructions_per_fma(step)


def headroom(step: str, figure: str = "", ceiling: float = 100) -> float:
    """The gain if a profiled percentage, or else the share of the peak, rose to a ceiling."""
    return ceiling / (profiled(step, figure) if figure else percent(step))


def both_stalled(step: str, *reasons: str) -> float:
    """The percent of the time in which two independent warps are both in these states."""
    return stalled(step, *reasons) ** 2 / 100


def wavefronts_per_tile(step: str, dtype: str = "") -> float:
    """L1's wavefronts for each of the 128 rounds along K, in each of 1024 blocks."""
    return profiled(step, "l1_bytes", dtype=dtype) / 128 / (1024 * 128)


def bf16_extra_wavefronts(step: str) -> float:
    return wavefronts_per_tile(step) - wavefronts_per_tile(step, "fp16")


def tensor_idle(step: str) -> float:
    """In percent of the cycles."""
    return 100 - profiled(step, "tensor")


def tensor_share_of_wgmma(step: str) -> float:
    """A step's arithmetic, in percent of what wgmma could do in the same cycles."""
    cycles = int(machine("sms")) * profiled(step, "seconds") * profiled(step, "clock_mhz") * 1e6
    return 100 * 2 * 4096**3 / cycles / TENSOR_FLOP_PER_CYCLE


def _busy_cycles(step: str, size: int) -> int:
    return 2 * const(step, "kBlockM") * const(step, "kBlockN") * size // TENSOR_FLOP_PER_CYCLE


def idle_cycles(step: str, size: int) -> int:
    """The cycles of a profiled cube in which the tensor cores rest, for each tile of C. Rounded."""
    tiles = size * size / (const(step, "kBlockM") * const(step, "kBlockN"))
    cycles = profiled(step, "seconds", shape=size) * profiled(step, "clock_mhz", shape=size) * 1e6
    return int(
        round(cycles / math.ceil(tiles / int(machine("sms"))) - _busy_cycles(step, size), -2)
    )


def idle_growth(step: str) -> float:
    """The idle cycles at 8192 over those at 4096."""
    return idle_cycles(step, 8192) / idle_cycles(step, 4096)


def tile_cycles(step: str) -> int:
    """The cycles for one tile of C at 4096, busy and idle."""
    return _busy_cycles(step, 4096) + idle_cycles(step, 4096)


def gain_of_half_the_idling(step: str) -> float:
    return tile_cycles(step) / (tile_cycles(step) - idle_cycles(step, 4096) / 2)


def l2_megabytes_saved(step: str, against: str) -> float:
    return (profiled(against, "l2_bytes") - profiled(step, "l2_bytes")) / 1e6


def split_precision_ms() -> float:
    """Six products of step 18, and 336 MB of splitting."""
    return 6 * ms("18") + dram_ms(336)


def split_precision_miss() -> float:
    """Step 20's time over that prediction."""
    return ms("20") / split_precision_ms()
