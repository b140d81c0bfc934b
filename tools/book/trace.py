"""Which lane touched which address, as the emulator saw it when it ran the real kernel."""

import json
import subprocess
from dataclasses import astuple, dataclass
from functools import cache
from typing import Any

from tools.book.source import definitions
from tools.manifest import find_step
from tools.project import BUILD, ROOT, ToolError, build

SECTOR_BYTES = 32
BANKS = 32
BANK_BYTES = 4


@dataclass(frozen=True)
class Site:
    """A memory instruction of the source."""

    functions: tuple[str, ...]  # the one that holds it, and the one that called that
    shared: bool
    store: bool
    width: int  # bytes for each lane

    def matches(self, function: str | None, shared: bool | None, store: bool | None) -> bool:
        """Whether it fits the description, in which None means any."""
        return (
            function in (None, *self.functions)
            and shared in (None, self.shared)
            and store in (None, self.store)
        )


@dataclass(frozen=True)
class Request:
    """One memory instruction, run by one warp."""

    site: Site
    block: int
    warp: int
    array: str  # "A", "B", "C", or the name of a __shared__ variable
    offsets: dict[int, int]  # from each lane that took part to its bytes into the array

    def elements(
        self, ld: int, element_bytes: int = 4, base: int = 0
    ) -> dict[int, tuple[int, int]]:
        """Each lane's row and column, in a matrix that starts `base` bytes into the array."""
        return {lane: divmod((at - base) // element_bytes, ld) for lane, at in self.offsets.items()}

    def banks(self) -> dict[int, int]:
        """Each lane's first bank of shared memory."""
        return {lane: at // BANK_BYTES % BANKS for lane, at in self.offsets.items()}

    def sectors(self) -> list[int]:
        """The sectors of global memory that it touched, in order."""
        return sorted({at // SECTOR_BYTES for at in self.offsets.values()})


@dataclass(frozen=True)
class Counts:
    """Memory traffic, as in emulator::Counts."""

    global_requests: int
    global_sectors: int
    global_load_bytes: int
    global_store_bytes: int
    shared_requests: int
    shared_wavefronts: int
    ideal_wavefronts: int
    worst_conflict: int

    @property
    def sectors_per_request(self) -> float:
        """The mean over the requests to global memory."""
        return self.global_sectors / self.global_requests

    @property
    def wavefronts_per_request(self) -> float:
        """The mean over the requests to shared memory."""
        return self.shared_wavefronts / self.shared_requests


@dataclass(frozen=True)
class Trace:
    """One call of a step's `gemm`."""

    grid: list[int]  # this and the next three are of the last launch
    block: list[int]
    cluster: list[int]
    shared_bytes: int
    scratch_bytes: int
    lines: list[tuple[Site, Counts]]
    all_requests: list[Request]

    def requests(
        self,
        array: str | None = None,
        *,
        function: str | None = None,
        shared: bool | None = None,
        store: bool | None = None,
        warp: int | None = 0,
    ) -> list[Request]:
        """The requests that fit, in the order that each warp made them. None means any."""
        found = [
            request
            for request in self.all_requests
            if request.site.matches(function, shared, store)
            and array in (None, request.array)
            and warp in (None, request.warp)
        ]
        if not found:
            seen = {(each.array, each.site.functions) for each in self.all_requests}
            raise ToolError(f"no request fits; the arrays and functions are {sorted(seen)}")
        return found

    def counts(
        self, function: str | None = None, *, shared: bool | None = None, store: bool | None = None
    ) -> Counts:
        """The traffic of the instructions that fit."""
        rows = [astuple(each) for site, each in self.lines if site.matches(function, shared, store)]
        if not rows:
            seen = {site.functions for site, _ in self.lines}
            raise ToolError(f"no instruction fits; the functions are {sorted(seen)}")
        *amounts, conflicts = zip(*rows, strict=True)
        return Counts(*[*map(sum, amounts), max(conflicts)])


@cache
def _function_at(file: str, line: int) -> str:
    for path in (ROOT / "steps").rglob(file or "-"):
        for definition in definitions(path):
            if 0 <= line - definition.first < len(definition.lines):
                return definition.name
    return ""


def _site(data: dict[str, Any]) -> Site:
    functions = filter(None, (_function_at(*data["where"]), _function_at(*data["caller"])))
    return Site(tuple(functions), data["shared"], data["store"], data["width"])


def _request(data: dict[str, Any]) -> Request:
    offsets = {lane: at for lane, at in enumerate(data["offsets"]) if data["lanes"] >> lane & 1}
    return Request(_site(data["site"]), data["block"], data["warp"], data["array"], offsets)


@cache
def trace(
    step: str,
    shape: str = "256x256x64",
    blocks: tuple[int, ...] = (0,),
    limit: int = 20_000,
    fields: str = "",
) -> Trace:
    """Runs some blocks of a step, or all if none is named, and keeps the first `limit` requests.

    The matrices have no padding, and a 16-bit step runs in BF16. `fields` is as "layout=nt".
    """
    found = find_step(step)
    build(f"trace_{found.name}")
    command = [BUILD / f"bin/trace_{found.name}", found.types[-1], shape, limit, *blocks]
    command += fields.split()
    if found.own_card:
        command = ["env", f"GEMM_EMULATED_CARD={found.own_card}", *command]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise ToolError(f"tracing {found.name}: {done.stderr.strip()}")
    data = json.loads(done.stdout)
    return Trace(
        **data["launches"][-1],
        scratch_bytes=data["scratch_bytes"],
        lines=[(_site(site), Counts(*counts)) for site, counts in data["lines"]],
        all_requests=list(map(_request, data["requests"])),
    )


def counted(
    step: str,
    count: str,
    function: str | None = None,
    shape: str = "256",
    fields: str = "",
    **kind: bool,
) -> float:
    """One of a step's Counts, over a whole problem: by default the emulator's usual one."""
    value: float = getattr(trace(step, shape, (), 0, fields).counts(function, **kind), count)
    return value
