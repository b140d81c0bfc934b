"""The roofline: each kernel's speed against its FLOP per byte, at each level of memory."""

import math
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tools.plot import style
from tools.plot.axes import figures3, log_axis, new_figure, panels, spread
from tools.plot.speeds import by_type, label, method
from tools.profile.recording import Profile
from tools.results import Results, Speed, Table, shape_text

LEVELS = {"L1": (style.BLUE, "o"), "L2": (style.ORANGE, "s"), "DRAM": (style.GREEN, "D")}
PANEL = 300  # pixels


@dataclass(frozen=True)
class Point:
    """A kernel, with its FLOP per byte at each level."""

    speed: Speed
    intensity: dict[str, float]


def points_of(ladder: Results, profiles: list[Profile]) -> list[Point]:
    """The timed kernels that have a profile at the same shape, fields and element size."""
    alike = (profile for profile in profiles if profile.fields == ladder.fields)
    known = {(p.name, p.dtype == "fp32", tuple(p.shape)): p for p in alike}
    points = []
    for speed in ladder.speeds():
        profile = known.get((speed.name.lower(), speed.dtype == "FP32", speed.shape))
        # A step moves much the same bytes on any GPU, but cuBLAS picks other kernels.
        if profile and (profile.gpu == ladder.gpu or not speed.is_cublas):
            moved = {"L1": profile.l1_bytes, "L2": profile.l2_bytes, "DRAM": profile.dram_bytes}
            points.append(Point(speed, {level: profile.flops / moved[level] for level in LEVELS}))
    return points


def draw_roofs(axes: Axes, memory: Table, roofs: dict[str, float]) -> None:
    """A slope for each level of memory, up to a flat line for each kind of arithmetic."""
    left, right = axes.get_xlim()
    top = max(roofs.values())
    for level, (colour, marker) in LEVELS.items():
        slope = memory[level]["gb_per_s"] / 1e3
        name = "L1 and shared" if level == "L1" else level
        axes.plot([left, top / slope], [left * slope, top], color=colour, linewidth=1.5)
        axes.plot([], [], marker + "-", color=colour, label=f"{name}, {slope:.1f} TB/s")
    for name, tflops in roofs.items():
        start = tflops / memory["L1"]["gb_per_s"] * 1e3
        axes.plot([start, right], [tflops, tflops], color=style.INK, linewidth=1.5)
        axes.annotate(
            f"{name}, {figures3(tflops)}",
            (right, tflops),
            xytext=(-2, 4),
            textcoords="offset points",
            ha="right",
        )


def draw_points(axes: Axes, points: list[Point]) -> None:
    """Three marks at each kernel's speed, on a thread that leads to its name."""
    bottom, top = axes.get_ylim()
    heights = [math.log(p.speed.tflops / bottom, top / bottom) for p in points]
    for point, height, place in zip(points, heights, spread(heights, 18 / PANEL), strict=True):
        tflops = point.speed.tflops
        ends = [min(point.intensity.values()), axes.get_xlim()[1]]
        axes.plot(ends, [tflops, tflops], color=style.RULE, linewidth=0.7, zorder=1)
        for level, (colour, marker) in LEVELS.items():
            axes.plot(
                point.intensity[level], tflops, marker, color=colour, mec=style.PAPER, mew=0.6, ms=6
            )
        axes.annotate(
            label(point.speed),
            (1, height),
            xycoords="axes fraction",
            xytext=(1.06, place),
            va="center",
            color=style.MUTED if point.speed.is_cublas else style.INK,
            arrowprops={
                "arrowstyle": "-",
                "color": style.RULE,
                "relpos": (0, 0.5),
                "shrinkB": 0,
                "lw": 0.7,
            },
        )


def roofs_for(points: list[Point], arithmetic: Table) -> dict[str, float]:
    """The measured rates of the units that these kernels use."""
    if points[0].speed.dtype == "FP32":
        return {"FP32 lanes": arithmetic["fp32"]["tflops"]}
    return {
        name: arithmetic[name]["tflops"] for name in ("mma.sync", "wgmma") if name in arithmetic
    }


def roofline(ladder: Results, ceilings: Results, profiles: list[Profile]) -> Figure:
    """The speeds of a run at one shape, under the ceilings lab's roofs, by the profiles' bytes."""
    points = points_of(ladder, profiles)
    if not points:
        raise ladder.error("no kernel in it has a recorded profile at its shape")
    types = by_type([point.speed for point in points])
    where = "" if profiles[0].gpu == ladder.gpu else f" Bytes as counted on {profiles[0].gpu}."
    shape = shape_text(points[0].speed.shape, "×")
    figure = new_figure(
        90 + (PANEL + 20) * len(types),
        "Roofline: the mark nearest its own slope names the tightest level",
        f"{shape} on {method(ladder)}. The roofs are measured.{where}",
    )
    for axes, dtype in zip(panels(figure, len(types), 1), types, strict=True):
        group = [point for point in points if point.speed.dtype == dtype]
        roofs = roofs_for(group, ceilings.table("arithmetic"))
        speeds = [point.speed.tflops for point in group] + list(roofs.values())
        intensities = [value for point in group for value in point.intensity.values()]
        span = max(speeds) / min(speeds)
        room = max(span**0.1, 1.1)
        log_axis(axes.xaxis)
        log_axis(
            axes.yaxis,
            [m * 10.0**e for e in range(-2, 5) for m in (1, 2, 3, 5, 7)] if span < 20 else (),
        )
        axes.set_xlim(min(intensities) / 2.5, max(intensities) * 2)
        axes.set_ylim(min(speeds) / room, max(speeds) * room)
        draw_roofs(axes, ceilings.table("memory"), roofs)
        draw_points(axes, group)
        axes.set_title(dtype)
        axes.set(xlabel="FLOP per byte moved at that level", ylabel="TFLOPS")
        axes.grid(visible=False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(LEVELS))
    return figure
