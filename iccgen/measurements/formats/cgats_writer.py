"""Writing CGATS text that Argyll and i1Profiler read."""

import re
from collections.abc import Iterable, Mapping, Sequence


def format_cgats(
    kind: str,
    keywords: Mapping[str, object],
    fields: Sequence[str],
    rows: Iterable[Sequence[str]],
) -> str:
    """One table as text. Cells are written as they are: pass free text through `quoted`."""
    data = ["\t".join(row) for row in rows]
    lines = [kind, ""]
    for name, value in keywords.items():
        if name not in ("ORIGINATOR", "DESCRIPTOR", "CREATED"):
            lines.append(f'KEYWORD\t"{name}"')
        lines.append(f"{name}\t{quoted(str(value))}")
    lines += ["", f"NUMBER_OF_FIELDS\t{len(fields)}"]
    lines += ["BEGIN_DATA_FORMAT", "\t".join(fields), "END_DATA_FORMAT"]
    lines += ["", f"NUMBER_OF_SETS\t{len(data)}", "BEGIN_DATA", *data, "END_DATA", ""]
    return "\n".join(lines)


def quoted(text: str) -> str:
    """A CGATS string, in printable 7-bit ASCII."""
    return '"' + re.sub(r"[^ -~]", "?", text).replace('"', '""') + '"'
