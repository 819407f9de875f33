"""Image files in, image files out."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISDIR

from iccgen.errors import IccgenError, OutputError, SettingsError
from iccgen.files import PathLike, ProfileLike, check_output, paths_among, writing
from iccgen.images.conversion import Conversion
from iccgen.images.formats import FORMATS, blaming, format_of, read_image
from iccgen.images.settings import ApplySettings
from iccgen.parallel import CORES

_BYTES_AT_ONCE = 200 * 2**20  # of input files; a JPEG takes twenty times its size to convert


@dataclass(frozen=True)
class Applied:
    """What became of one image. If there is an error, nothing was written for it."""

    image: Path
    output: Path
    notes: tuple[str, ...] = ()
    error: IccgenError | None = None


def apply_profile_to_file(
    image: PathLike, profile: ProfileLike, output: PathLike, settings: ApplySettings | None = None
) -> Applied:
    """Convert a JPEG, PNG or TIFF file. The suffix of `output` chooses its format."""
    (applied,) = apply_profile_to_files([image], profile, output, settings)
    if applied.error:
        raise applied.error
    return applied


def apply_profile_to_files(
    images: PathLike | Iterable[PathLike],
    profile: ProfileLike,
    output: PathLike,
    settings: ApplySettings | None = None,
    *,
    format: str | None = None,
    force: bool = False,
    progress: Callable[[Applied], None] = lambda applied: None,
) -> list[Applied]:
    """Convert files into the folder `output`, or one file to the file `output`.

    In a folder, each keeps its name and, unless `format` is "jpeg", "png" or "tiff", its format.
    Files already there are replaced only with `force`, and inputs never. An image that fails does
    not stop the rest: its result holds the error. `progress` is given each result, in order.
    """
    settings = settings or ApplySettings()
    conversion = Conversion.prepare(profile, settings)
    given = [images] if isinstance(images, str | os.PathLike) else list(images)
    sources = list({Path(image).absolute(): Path(image) for image in given}.values())
    into_folder = len(given) != 1 or _is_folder(output) or not Path(output).suffix
    outputs = _outputs(sources, Path(output), into_folder, format)
    inputs = [*sources, *paths_among(profile, settings.source_profile, settings.display_profile)]
    input_at = {_identity(path): path for path in inputs}

    def attempt(image: Path, target: Path) -> Applied:
        protected = [input_at.get(_identity(target), image)]
        try:
            check_output(target, inputs=protected)
            if into_folder and not force and target.exists():
                raise OutputError(f"{target} exists; use --force to replace it")
            return Applied(image, target, _convert_file(image, target, conversion, protected))
        except IccgenError as error:
            return Applied(image, target, error=error)

    largest = max((status.st_size for path in sources if (status := _status(path))), default=0)
    pool = ThreadPoolExecutor(min(CORES, _BYTES_AT_ONCE // (largest + 1) + 1))
    results = []
    try:
        for applied in pool.map(attempt, sources, outputs):
            progress(applied)
            results.append(applied)
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _convert_file(
    image: Path, output: Path, conversion: Conversion, protected: list[Path]
) -> tuple[str, ...]:
    with blaming(image):
        pages, file_format = read_image(image), format_of(output)
        pages = file_format.fit(pages, conversion.outline)
        results = [conversion(page) for page in pages]
        with writing(output, inputs=protected) as scratch:
            left_out = file_format.write(scratch, results, conversion.settings.quality)
    notes = [note for result in results for note in result.outline.notes]
    return tuple(dict.fromkeys(notes + left_out))


def _is_folder(output: PathLike) -> bool:
    status = _status(output)
    return os.fspath(output).endswith(("/", os.sep)) or bool(status and S_ISDIR(status.st_mode))


def _outputs(images: list[Path], output: Path, into_folder: bool, format: str | None) -> list[Path]:
    wanted = format and FORMATS.get(f".{format.lower()}")
    if format and not wanted:
        raise SettingsError(f"format must be jpeg, png or tiff, not {format!r}")
    if not into_folder:
        named = format_of(output)
        if wanted and named is not wanted:
            raise SettingsError(f"{output} is not the name of a {wanted.name} file")
        return [output]
    if output.suffix.lower() in FORMATS and not _is_folder(output):
        raise OutputError(f"{output} names one file; for several images, give -o a folder")
    names: dict[str, Path] = {}
    outputs = []
    for image in images:
        renamed = wanted and FORMATS.get(image.suffix.lower()) is not wanted
        name = image.stem + wanted.suffixes[0] if wanted and renamed else image.name
        # macOS and Windows do not tell names apart by case.
        if (first := names.setdefault(name.casefold(), image)) != image:
            raise OutputError(f"{first} and {image} would both become {output / name}; rename one")
        outputs.append(output / name)
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as cause:
        raise OutputError(f"{output}: cannot be made a folder: {cause.strerror}") from cause
    return outputs


def _identity(path: Path) -> object:
    """What two names of one file have in common."""
    status = _status(path)
    return (status.st_dev, status.st_ino) if status else path


def _status(path: PathLike) -> os.stat_result | None:
    try:
        return Path(path).stat()
    except OSError:  # it is reported when the file is opened
        return None
