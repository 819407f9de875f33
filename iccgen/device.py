"""Device spaces. Device values are always 0 to 1, shaped (..., channels)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from iccgen.arrays import Floats, Mask
from iccgen.errors import SettingsError


@dataclass(frozen=True)
class DeviceSpace:
    """A printer's channels and limits. Limits are sums of device values, so 3.0 is 300%."""

    name: str
    channels: tuple[str, ...]
    additive: bool  # paper is 1 on every channel, as in RGB; otherwise it is 0
    ink_limit: float | None = None
    black_limit: float = 1.0

    @property
    def size(self) -> int:
        return len(self.channels)

    @property
    def black_channel(self) -> int | None:
        return self.channels.index("K") if "K" in self.channels and not self.additive else None

    @property
    def paper(self) -> Floats:
        return np.full(self.size, float(self.additive))

    @property
    def upper(self) -> Floats:
        """The largest value that each channel may take."""
        black = self.black_channel
        return np.array([self.black_limit if i == black else 1.0 for i in range(self.size)])

    def ink(self, device: Floats) -> Floats:
        """Device values as amounts of ink, with paper at 0. It is its own inverse."""
        return 1 - device if self.additive else device

    def limited(self, ink_limit: float | None, black_limit: float = 1.0) -> "DeviceSpace":
        """This space under the given limits. An RGB driver limits its own ink, so it gets none."""
        if self.additive:
            return self
        return replace(self, ink_limit=ink_limit, black_limit=black_limit)

    def checked(self, device: ArrayLike) -> Floats:
        """A caller's device values as an array, or an error if they cannot be this space's."""
        values = np.asarray(device, float)
        if values.shape[-1:] != (self.size,):
            raise SettingsError(
                f"{self.name} needs {self.size} values a colour, not {values.shape}"
            )
        if not (np.abs(values - 0.5) <= 0.5 + 1e-6).all():
            raise SettingsError("device values must be from 0 to 1")
        return values

    def allows(self, device: Floats, tolerance: float = 1e-6) -> Mask:
        total = np.inf if self.ink_limit is None else self.ink_limit
        under_total = device.sum(-1) <= total + tolerance
        return under_total & (device <= self.upper + tolerance).all(-1)


GRAY = DeviceSpace("GRAY", ("Gray",), additive=True)
RGB = DeviceSpace("RGB", ("R", "G", "B"), additive=True)
CMYK = DeviceSpace("CMYK", ("C", "M", "Y", "K"), additive=False)
SPACES = {"rgb": RGB, "cmyk": CMYK, "gray": GRAY, "grey": GRAY}  # as callers name them
