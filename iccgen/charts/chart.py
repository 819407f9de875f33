"""A finished chart, and the files that it saves."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from iccgen.charts.folder import write_folder
from iccgen.charts.formats import argyll, i1profiler, manifest
from iccgen.charts.pages.fonts import font_for
from iccgen.charts.pages.page import compose
from iccgen.charts.pages.pdf import pdf_pages
from iccgen.charts.pages.tiff import tiff_page
from iccgen.charts.plan import Plan
from iccgen.files import PathLike
from iccgen.icc import creation_date

PROFILE_NAME = "profile.icc"
READINGS_NAME = "patches.ti3"  # what `chartread` makes of patches.ti2


@dataclass(frozen=True, eq=False)
class Chart(Plan):
    """Patches to print: `device` has their values, from 0 to 1."""

    profile: bytes | None = field(default=None, repr=False)  # under test, in a verification chart

    @property
    def pages(self) -> int:
        return len(self.layout.pages)

    @property
    def places(self) -> tuple[str, ...]:
        """Where each row of `device` is printed, such as "B12"."""
        return tuple(map(self.layout.place, self.slots_by_id[: len(self)]))

    def save(self, folder: PathLike) -> list[Path]:
        """Write the pages and patch files into a new or empty folder, and return their paths."""
        return write_folder(folder, self._files())

    def _files(self) -> Iterator[tuple[str, bytes]]:
        created, font = creation_date(), font_for(self.name)
        digits = len(str(self.pages))
        page_names = [f"page-{number + 1:0{digits}}.tif" for number in range(self.pages)]
        yield "patches.ti1", argyll.ti1(self).encode()
        yield "patches.ti2", argyll.ti2(self, created).encode()
        yield "patches.txt", i1profiler.patch_set_cgats(self).encode()
        yield "patches.txf", i1profiler.patch_set_txf(self, created)
        yield manifest.FILE_NAME, manifest.manifest(self, page_names).encode()
        yield "pages.pdf", pdf_pages(self, compose(self), font)
        for name, page in zip(page_names, compose(self)):
            yield name, tiff_page(self, page, font)
        if self.profile is not None:
            yield PROFILE_NAME, self.profile
