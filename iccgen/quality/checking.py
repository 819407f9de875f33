"""Running every check on a profile: structure, then behaviour, then measurements."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from iccgen import icc
from iccgen.arrays import Floats
from iccgen.errors import ProfileError, SettingsError
from iccgen.files import PathLike, ProfileLike, paths_among
from iccgen.icc.header import CLASSES
from iccgen.icc.profile import opened
from iccgen.quality.against import MeasurementsLike, compare, load
from iccgen.quality.behavior import Behavior, measure_behavior
from iccgen.quality.check import Check
from iccgen.quality.limits import Limits
from iccgen.quality.printer import MOST_CHANNELS, Printer
from iccgen.quality.results import Result, Status
from iccgen.quality.rules import judge_behavior, judge_comparison
from iccgen.settings import Condition


def check_profile(
    profile: ProfileLike,
    *,
    against: MeasurementsLike | None = None,
    limits: Limits | str | None = None,
    ink_limit: float | None = None,
    condition: Condition | None = None,
    illuminant: PathLike | None = None,
    aims: Floats | None = None,
    held_out: Floats | None = None,
    misreads: Sequence[int] = (),
) -> Check:
    """Check anyone's profile. A faulty one fails; only an unreadable one raises ProfileError.

    `against` is measurements or their files, read under `condition` and `illuminant`, and held to
    `limits`. `ink_limit` is the total, in percent, that the tables must keep to.

    The patches are compared with the profile's predictions, unless absolute Lab for each row is
    given: `aims` are the colours that were asked for, and `held_out` are leave-one-out predictions
    (NaN where there is none). The rows in `misreads` are shown, and count in no figure.
    """
    needing_patches = (limits, condition, illuminant, aims, held_out)
    if against is None and (len(misreads) or any(given is not None for given in needing_patches)):
        raise SettingsError("limits, condition and illuminant apply to measurements; add --against")
    if limits is None:  # leave-one-out errors describe the chart, and are no fault of the profile
        limits = "default" if held_out is None else "none"
    limits = Limits.parse(limits) if isinstance(limits, str) else limits

    with opened(profile) as data:
        printer = Printer(icc.Profile.from_bytes(data))
        structure = _structure(data)
    sources = paths_among(profile)
    name = _description(printer.profile) or (sources[0].name if sources else "Unnamed profile")
    behavior, results = _behavior(printer, ink_limit)
    kind = _kind(printer.profile.header)

    comparison = None
    if against is not None:
        if not _is_judged(printer):
            raise ProfileError(f"measurements need a printer's profile, and this is an {kind}")
        chart = load(against, condition, illuminant)
        sources += chart.sources
        if behavior:
            comparison, warnings = compare(
                printer, chart, aims=aims, held_out=held_out, misreads=misreads
            )
            results += [*warnings, *judge_comparison(comparison, limits)]
    return Check(name, kind, (*structure, *results), behavior, comparison, sources, printer)


def _structure(data: bytes) -> list[Result]:
    results = []
    for finding in icc.conformance(data):
        sentence = f"{finding.message[:1].upper()}{finding.message[1:]}."
        status: Status = "fail" if finding.severity == "error" else "warning"
        results.append(Result(finding.rule, status, sentence))
    return results or [Result("structure", "pass", "The header, tags and tables conform to ICC.1.")]


def _is_judged(printer: Printer) -> bool:
    return printer.profile.header.device_class == "prtr" and printer.is_measurable


def _behavior(printer: Printer, ink_limit: float | None) -> tuple[Behavior | None, list[Result]]:
    judged = _is_judged(printer)
    if ink_limit is not None:
        if not 0 < ink_limit <= 100 * MOST_CHANNELS:
            raise SettingsError(f"ink_limit must be a percentage such as 300, not {ink_limit}")
        if not judged or printer.profile.header.space in ("RGB", "GRAY"):
            kind = _kind(printer.profile.header)
            raise SettingsError(f"an ink limit needs a printer's inks, and this is an {kind}")
    if not judged:
        message = (
            "Only the structure was checked: colours are judged for printer profiles "
            f"in grey, RGB or up to {MOST_CHANNELS} inks."
        )
        return None, [Result("behaviour", "skipped", message)]
    try:
        behavior = measure_behavior(printer)
    except ProfileError as cause:
        return None, [Result("behaviour", "fail", f"The tables cannot be used: {cause}.")]
    return behavior, [*judge_behavior(behavior, ink_limit), *_unjudged_tables(printer.profile)]


def _unjudged_tables(profile: icc.Profile) -> Iterator[Result]:
    if tags := [tag for tag in profile.tags if tag[:3] in ("D2B", "B2D")]:
        message = f"Some programs use the tables in {', '.join(tags)}, which were not judged."
        yield Result("float tables", "warning", message)


def _kind(header: icc.Header) -> str:
    major, minor, _ = header.version
    device_class = CLASSES.get(header.device_class, header.device_class)
    return f"ICC v{major}.{minor} {header.space} {device_class} profile"


def _description(profile: icc.Profile) -> str:
    with suppress(ProfileError):  # the structural rules report it
        return " ".join(profile.description.split())
    return ""
