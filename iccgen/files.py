"""Files as arguments: reading within a size limit, and writing whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol, TypeAlias

from iccgen.errors import IccgenError, OutputError

PROFILE_SUFFIXES = (".icc", ".icm")


class InMemory(Protocol):
    """A Profile, or the result of a build or a link."""

    def to_bytes(self) -> bytes: ...


PathLike: TypeAlias = str | os.PathLike[str]
ProfileLike: TypeAlias = InMemory | bytes | PathLike


def paths_among(*sources: ProfileLike | None) -> tuple[Path, ...]:
    return tuple(Path(source) for source in sources if isinstance(source, str | os.PathLike))


def read_bytes(path: PathLike, limit: int, error: type[IccgenError]) -> bytes:
    """The file's content. Raises `error` if it cannot be read or holds over `limit` bytes."""
    try:
        with Path(path).open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as cause:
        raise error(f"{path}: cannot be read: {cause.strerror}") from cause
    if len(data) > limit:
        raise error(f"{path}: larger than the limit of {limit // 2**20} MB")
    return data


def check_output(path: PathLike, *, inputs: Iterable[PathLike] = (), replace: bool = True) -> None:
    """Refuse an output that cannot be written. Call it before long work, to fail early."""
    target = Path(path)
    try:
        if target.exists():
            if any(Path(source).exists() and target.samefile(source) for source in inputs):
                raise OutputError(f"{path} is an input; choose another name for the output")
            if not target.is_file():
                raise OutputError(f"{path} is not a plain file; give a file's name")
            if not replace:
                raise OutputError(f"{path} exists; move it away, or choose another output with -o")
        elif not target.parent.is_dir():
            raise OutputError(f"{path}: the folder {target.parent} does not exist")
    except OSError as cause:
        raise unwritable(path, cause) from cause


def check_profile_output(
    path: PathLike, *, inputs: Iterable[PathLike] = (), replace: bool = True
) -> None:
    """`check_output` for a profile, which never takes the place of another kind of file."""
    check_output(path, inputs=inputs, replace=replace)
    target = Path(path)
    if target.suffix.lower() not in PROFILE_SUFFIXES and target.is_file() and target.stat().st_size:
        raise OutputError(f"{path} exists and is not named .icc or .icm, so it is not replaced")


@contextmanager
def writing(
    path: PathLike, *, inputs: Iterable[PathLike] = (), replace: bool = True
) -> Iterator[Path]:
    """Yield a scratch path to write to, which becomes `path` only if the block finishes."""
    inputs = tuple(inputs)
    check_output(path, inputs=inputs, replace=replace)
    target = Path(path).resolve()
    scratch = target.with_name(f".iccgen-{os.urandom(6).hex()}{target.suffix}")
    try:
        yield scratch
        check_output(path, inputs=inputs, replace=replace)  # the block may have taken long
        scratch.replace(target)
    except OSError as cause:
        raise unwritable(path, cause) from cause
    finally:
        if scratch.exists():
            scratch.unlink()


def write_bytes(
    path: PathLike, data: bytes, *, inputs: Iterable[PathLike] = (), replace: bool = True
) -> None:
    with writing(path, inputs=inputs, replace=replace) as scratch:
        scratch.write_bytes(data)


def unwritable(path: PathLike, cause: OSError) -> OutputError:
    return OutputError(f"{path}: cannot be written: {cause.strerror or cause}")
