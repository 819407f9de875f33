"""Installing, listing and removing, which are the same on every system."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from iccgen.errors import OutputError, ProfileError
from iccgen.files import PROFILE_SUFFIXES, PathLike
from iccgen.icc import read_profile
from iccgen.icc.profile import opened
from iccgen.install.systems import system_store


@dataclass(frozen=True)
class Installed:
    path: Path
    description: str | None  # the name that menus show; None if the file cannot be read
    space: str | None
    notes: tuple[str, ...] = ()


def install_profile(profile: PathLike, *, force: bool = False, check: bool = True) -> Installed:
    """Install a copy of a profile under its file's name, for the user where the system allows.

    One that fails `check_profile` is refused unless `check` is off. A different file of the same
    name is replaced only with `force`.
    """
    with opened(profile) as data:
        read_profile(data)  # even unchecked, it must be a profile
        notes = _checked(data) if check else []
    store, name = system_store(), Path(profile).name
    target = store.path / (name if name.lower().endswith(PROFILE_SUFFIXES) else f"{name}.icc")
    with _reporting(target):
        if target.is_file() and target.stat().st_size == len(data) and target.read_bytes() == data:
            notes.append("It was already installed.")
        elif (target.exists() or target.is_symlink()) and not force:
            raise OutputError(
                f"{target} is a different file; rename your profile, or use --force to replace it"
            )
        else:
            store.add(target.name, data)
    new = _described(target)
    notes += [
        f"{other.path.name} has the same name in menus; remove it, or build with --description."
        for other in installed_profiles()
        if other.description == new.description and other.path.name != target.name
    ]
    return Installed(target, new.description, new.space, tuple(notes))


def installed_profiles() -> list[Installed]:
    """The profiles in the folder that `install_profile` uses, whoever put them there."""
    return [_described(path) for path in _files()]


def uninstall_profile(profile: PathLike) -> Installed:
    """Remove one profile, given its file's name, with or without the suffix, or its path.

    The path of a file elsewhere stands for its installed copy, if the two are still the same.
    """
    store, given = system_store(), Path(profile)
    files = _files()
    matches = [path for path in files if path.name == given.name]
    matches = matches or [path for path in files if path.stem == given.name]
    if not matches:
        raise ProfileError(f"{profile} is not in {store.path}; see `iccgen install --list`")
    if len(matches) > 1:
        names = " or ".join(path.name for path in matches)
        raise ProfileError(f"{profile} may be {names}; give the whole name")
    (target,) = matches
    removed = _described(target)
    with _reporting(target):
        is_elsewhere = (
            given.name != os.fspath(profile) and given.parent.resolve() != store.path.resolve()
        )
        if is_elsewhere and given.read_bytes() != target.read_bytes():
            raise ProfileError(
                f"{profile} differs from the installed {target.name}; "
                "to remove that, give its name alone"
            )
        store.remove(target.name)
    return removed


def _checked(data: bytes) -> list[str]:
    from iccgen.quality import check_profile  # listing and removal need not wait for it

    check = check_profile(data)
    if not check.passed:
        faults = "".join(f"\n  {failure}" for failure in check.failures)
        raise ProfileError(f"not installed, as it fails its check (--no-check skips it):{faults}")
    return [warning.message for warning in check.warnings]


def _files() -> list[Path]:
    folder = system_store().path
    with _reporting(folder):
        paths = sorted(folder.iterdir()) if folder.is_dir() else []
        return [
            path for path in paths if path.suffix.lower() in PROFILE_SUFFIXES and not path.is_dir()
        ]


def _described(path: Path) -> Installed:
    try:
        profile = read_profile(path)
        return Installed(path, " ".join(profile.description.split()), profile.header.space)
    except ProfileError:
        return Installed(path, None, None)


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        raise OutputError(f"{cause.filename or path}: {cause.strerror}") from cause
