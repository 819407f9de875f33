"""Writing a chart's folder whole or not at all. A printed chart is useless without its files."""

import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from iccgen.errors import OutputError
from iccgen.files import PathLike, unwritable


def check_folder(folder: PathLike) -> None:
    """Refuse anything but a new or empty folder. Call it before long work, to fail early."""
    target = Path(folder)
    try:
        if not target.exists():
            if not target.parent.is_dir():
                raise OutputError(f"{folder}: the folder {target.parent} does not exist")
        elif not target.is_dir():
            raise OutputError(f"{folder} is a file; a chart needs a folder of its own")
        elif _has_content(target):
            raise OutputError(
                f"{folder} is not empty, and a chart's files are never replaced; "
                "name a new folder with -o"
            )
    except OSError as cause:
        raise unwritable(folder, cause) from cause


def write_folder(folder: PathLike, files: Iterable[tuple[str, bytes]]) -> list[Path]:
    check_folder(folder)
    target = Path(folder).resolve()
    # An existing folder is filled, not replaced: it may be a mount, or the working folder.
    existed = target.exists()
    scratch = (target if existed else target.parent) / f".iccgen-{secrets.token_hex(6)}"
    names: list[str] = []
    moved: list[Path] = []
    try:
        scratch.mkdir()
        for name, data in files:
            (scratch / name).write_bytes(data)
            names.append(name)
        check_folder(folder)  # drawing the pages takes a while
        if existed:
            moved.extend((scratch / name).rename(target / name) for name in names)
            moved.clear()
        else:
            scratch.rename(target)
    except OSError as cause:
        raise unwritable(folder, cause) from cause
    finally:
        for path in moved:
            path.unlink()
        shutil.rmtree(scratch, ignore_errors=True)
    return [Path(folder) / name for name in names]


def _has_content(folder: Path) -> bool:
    """Hidden files, such as the one that macOS leaves in a folder it has shown, do not count."""
    return any(not path.name.startswith(".") for path in folder.iterdir())
