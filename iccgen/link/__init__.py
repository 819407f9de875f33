"""Device links: one table from a source's device values straight to a destination's."""

from iccgen.link.linking import DeviceLink, link_profiles
from iccgen.link.settings import LinkSettings

__all__ = ["DeviceLink", "LinkSettings", "link_profiles"]
