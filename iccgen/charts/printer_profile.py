"""The profile that a second chart improves or a verification chart tests."""

import math
from dataclasses import dataclass

from iccgen import cmm, icc
from iccgen.arrays import Floats
from iccgen.device import DeviceSpace
from iccgen.errors import ProfileError
from iccgen.files import ProfileLike
from iccgen.icc.profile import opened
from iccgen.quality.printer import Printer


@dataclass(frozen=True, eq=False)
class PrinterProfile:
    """Looked up through LittleCMS, as most programs will. Lab is media-relative."""

    data: bytes
    description: str
    space: DeviceSpace  # with the limits that its tables keep to
    paper_xyz: Floats

    @classmethod
    def read(cls, source: ProfileLike) -> "PrinterProfile":
        with opened(source) as data:
            profile = icc.read_profile(data)
            header = profile.header
            if header.device_class != "prtr" or header.space not in ("RGB", "CMYK", "GRAY"):
                raise ProfileError("a chart needs the profile of an RGB, CMYK or grey printer")
            space = _with_set_limits(Printer(profile).used_space)
            return cls(data, profile.description, space, icc.media_white(profile))

    def to_lab(self, device: Floats) -> Floats:
        return cmm.to_lab(device, self.data)

    def from_lab(self, lab: Floats, *, compensate: bool = False) -> Floats:
        return cmm.from_lab(lab, self.data, black_point_compensation=compensate).clip(0, 1)


def _with_set_limits(used: DeviceSpace) -> DeviceSpace:
    if used.ink_limit is None:
        return used
    return used.limited(max(_as_set(used.ink_limit), 1), _as_set(used.black_limit))


def _as_set(used: float) -> float:
    """The limit that a profile was built to, from the most that its tables use.

    Most limits are multiples of 5%, and tables land a little under them or further over.
    """
    percent = 100 * used
    usual = 5 * round(percent / 5)
    return (usual if -0.6 < percent - usual < 1.8 else math.floor(percent + 0.2)) / 100
