"""A file that is being tuned: its constants, its tables of tiles, and copies with other values."""

import re
from pathlib import Path

from tools.constants import (
    Constants,
    combinations,
    constants_of,
    substitute,
    tables_of,
    with_one_row,
)
from tools.project import ToolError

LARGEST_FILE = 1 << 20  # bytes, as for `make try`

_INCLUDE = re.compile(r'^([ \t]*#[ \t]*include[ \t]*)"(.+?)"', re.MULTILINE)
_RTX_LIMIT = "<= 99 * 1024"  # in the static_assert of a step that must run on every card


def _with_headers_found(file: Path, text: str) -> str:
    """So that a copy in another folder builds. A header that is tuned becomes part of the text."""

    def from_anywhere(include: re.Match[str]) -> str:
        header = (file.parent / include[2]).absolute()
        if not header.is_file():
            return include[0]
        inner = header.read_text(encoding="utf-8-sig", errors="replace")
        if (tables_of(inner) or _RTX_LIMIT in inner) and header.parent != file.parent.absolute():
            return _with_headers_found(header, inner.replace("#pragma once", ""))
        return include[1] + (f"<{header}>" if '"' in str(header) else f'"{header}"')

    return _INCLUDE.sub(from_anywhere, text)


class Source:
    """A candidate is a value for each plain constant and, to replace the tables, for one row."""

    def __init__(self, file: Path) -> None:
        if not file.is_file():
            raise ToolError(f"there is no file {str(file)!r}")
        if file.stat().st_size > LARGEST_FILE:
            raise ToolError(f"{str(file)!r} is over 1 MiB, which no kernel's source is")
        text = file.read_text(encoding="utf-8-sig", errors="replace")
        if "\0" in text:
            raise ToolError(f"{str(file)!r} is not UTF-8 text")
        self.text = _with_headers_found(file, text)
        self.shipped = constants_of(self.text)
        self.rows = [row for table in tables_of(self.text) for row in table]
        self.fields = list(self.rows[0]) if self.rows else []

    def each_tile_alone(self) -> list[Constants]:
        return [self.shipped | row for row in self.rows]

    def with_values(self, values: str) -> list[Constants]:
        """The candidates for VALUES=. One that names a field starts from the first tile."""
        named = set(re.findall(r"[a-z_]\w*", values.lower())) - set(map(str.lower, self.shipped))
        return combinations(self.shipped | (self.rows[0] if named and self.rows else {}), values)

    def row_of(self, candidate: Constants) -> str:
        """Such as "{64, 128, 16}", or nothing if the candidate keeps the tables."""
        values = [str(candidate[name]) for name in self.fields if name in candidate]
        return f"{{{', '.join(values)}}}" if values else ""

    def changes(self, candidate: Constants) -> str:
        changed = (f"{n}={candidate[n]}" for n, old in self.shipped.items() if candidate[n] != old)
        return " ".join(filter(None, [self.row_of(candidate), *changed])) or "as it is"

    def copy_with(self, candidate: Constants) -> str:
        """Only the card limits a copy's shared memory: it refuses to launch one that is too big."""
        text = substitute(self.text, {name: candidate[name] for name in self.shipped})
        if row := self.row_of(candidate):
            text = with_one_row(text, row)
        return text.replace(_RTX_LIMIT, "> 0")

    def edits_for(self, candidate: Constants) -> list[str]:
        """What the reader has to change in the file."""
        edited = substitute(self.text, {name: candidate[name] for name in self.shipped})
        pairs = zip(self.text.splitlines(), edited.splitlines(), strict=True)
        lines = [new for old, new in pairs if new != old]
        if row := self.row_of(candidate):
            lines.append(f"{row}  // {', '.join(self.fields)}: the only row of the table of tiles")
        if _RTX_LIMIT in self.text:
            lines.append("If the static_assert on 99 KiB then fails, raise it: this GPU has room.")
        return lines
