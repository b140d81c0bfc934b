"""The recorded output of `make explain` beside the recorded profiles."""

import re
from dataclasses import dataclass
from pathlib import Path

from tools.profile.recording import (
    FORMAT,
    Profile,
    ProfileError,
    load_file,
    usual_shape,
)
from tools.profile.verdict import PATH_KEYS, PATH_NAMES, named_in, shares, verdict_on
from tools.results import DEFAULT_GPU, RECORDED


@dataclass(frozen=True)
class Pair:
    """What the two commands said of one step."""

    profile: Profile
    explained: str  # a key of PATH_NAMES, "latency" or "cannot tell"
    modelled: dict[str, str]  # each path's share, such as "84" or "3 to 12"
    seconds: float  # that `make explain` took, once built

    @property
    def name(self) -> str:
        return self.profile.name

    @property
    def profiled(self) -> str:
        return named_in(verdict_on(self.profile.main))

    @property
    def agrees(self) -> bool:
        return self.explained == self.profiled

    @property
    def is_usual(self) -> bool:
        """Whether it is of the shape and type that `make explain` takes unless told otherwise."""
        return self.profile.stem.endswith(usual_shape(self.name)) and self.profile.dtype != "fp16"

    def row(self) -> list[str]:
        """The two limiters, and then each path's percent as "explain / profile"."""
        measured = shares(self.profile.main)
        paths = [path for path in PATH_NAMES if path in measured]
        cells = [f"{self.modelled.get(path, '-')} / {measured[path]:.0f}" for path in paths]
        explained = self.explained if self.agrees else f"**{self.explained}**"
        m, n, k = self.profile.shape
        shape = f"{m}³" if m == n == k else f"{m}x{n}x{k}"
        shape = f"{shape} {self.profile.fields}".strip()
        label = self.name if self.is_usual else f"{self.name}, {self.profile.dtype.upper()} {shape}"
        return [label, explained, self.profiled, *cells]


def read_pair(screen: Path, profile: Path) -> Pair:
    text = screen.read_text(encoding="utf-8")
    header = re.match(rf"# format: {FORMAT}, seconds: ([0-9.]+)\n", text)
    verdict = re.search(r"^Verdict +(.*)", text, re.MULTILINE)
    if not header or not verdict:
        raise ProfileError(f"{screen} is not the recorded output of `make explain`")
    rows = re.findall(rf"^({'|'.join(PATH_KEYS)})  .*  (\d+(?: to \d+)?)%", text, re.MULTILINE)
    modelled = {PATH_KEYS[name]: share for name, share in rows}
    return Pair(load_file(profile), named_in(verdict[1]), modelled, float(header[1]))


def pairs(usual: bool = True, gpu: str = DEFAULT_GPU) -> list[Pair]:
    """One for each step, in order; or else those of other shapes and types."""
    results = RECORDED / gpu
    screens = sorted((results / "explain").glob("*.txt"))
    every = [read_pair(screen, results / "profiles" / screen.name) for screen in screens]
    return [pair for pair in every if pair.is_usual == usual]
