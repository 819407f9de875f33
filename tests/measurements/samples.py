"""One small chart, and ways to write it as other tools would."""

import numpy as np

from iccgen.color.lab import lab_to_xyz

RGB_FIELDS = "RGB_R RGB_G RGB_B"
LAB_FIELDS = "LAB_L LAB_A LAB_B"
NAMES = ["A1", "A2", "A3", "B1", "B2", "B3", "C1", "C2"]
IDS = list(range(1, 9))
RGB = np.array(
    [
        [255] * 3,
        [0] * 3,
        [255, 0, 0],
        [0, 255, 0],
        [0, 0, 255],
        [102] * 3,
        [255, 255, 0],
        [0, 204, 204],
    ]
)
LAB = np.array(
    [
        [95, 0.5, -2.25],
        [4.5, 0.25, -0.75],
        [48.25, 70.5, 50.75],
        [60.5, -60.25, 45.5],
        [25.5, 20.25, -60.5],
        [45.25, 1.5, -1.25],
        [90, -5, 95],
        [55, -35, -25],
    ]
)
XYZ = lab_to_xyz(LAB)
BANDS = np.arange(380, 731, 10)


def spectra(bands=BANDS):
    """A smooth, simulated reflectance for each patch."""
    peaks = np.exp(-(((bands - np.array([[640], [540], [440]])) / 50) ** 2))
    return 0.02 + 0.85 * (RGB / 255) @ (peaks / peaks.sum(0))


def rows(*columns):
    """Columns and blocks of columns, side by side as text."""
    blocks = [np.asarray(block).reshape(len(block), -1).astype(str) for block in columns]
    return np.hstack(blocks).tolist()


def cgats(fields=f"SAMPLE_ID {RGB_FIELDS} {LAB_FIELDS}", data=None, header="", kind="CGATS.17"):
    data = rows(IDS, RGB, LAB) if data is None else data
    lines = [kind, header, "BEGIN_DATA_FORMAT", fields.replace(" ", "\t"), "END_DATA_FORMAT"]
    lines += [f"NUMBER_OF_SETS\t{len(data)}", "BEGIN_DATA", *map("\t".join, data), "END_DATA", ""]
    return "\n".join(lines)


def spectral(header="", scale=1, name="SPECTRAL_NM{}", bands=BANDS):
    fields = " ".join(name.format(round(band)) for band in bands)
    return cgats(f"SAMPLE_ID {RGB_FIELDS} {fields}", rows(IDS, RGB, spectra(bands) * scale), header)


def sheet(heading="ID,R,G,B,L*,a*,b*", data=None):
    data = rows(IDS, RGB, LAB) if data is None else data
    return "\n".join([heading, *map(",".join, data), ""])


def assert_is_sample(measurements, order=slice(None)):
    np.testing.assert_allclose(measurements.device, RGB[order] / 255, atol=1e-6)
    np.testing.assert_allclose(measurements.absolute_lab, LAB[order], atol=1e-3)


def elements(names, values):
    return "".join(f"<{name}>{value}</{name}>" for name, value in zip(names, values))


def cxf_object(role, number, colors="", device="", tags=()):
    tags = "".join(f'<Tag Name="{name}" Value="{value}"/>' for name, value in dict(tags).items())
    return (
        f'<Object ObjectType="{role}" Name="{role}{number}"><ColorValues>{colors}</ColorValues>'
        f"<DeviceColorValues>{device}</DeviceColorValues><TagCollection>{tags}</TagCollection>"
        "</Object>"
    )


def cxf_rgb(rgb):
    return f"<ColorRGB>{elements('RGB', rgb)}</ColorRGB>"


def cxf_lab(lab, specification="s"):
    return f'<ColorCIELab ColorSpecification="{specification}">{elements("LAB", lab)}</ColorCIELab>'


def cxf_bands(start, step):
    """The specification of spectra that name no other."""
    bands = f'<WavelengthRange StartWL="{start}" Increment="{step}"/>'
    return f'<ColorSpecification Id="">{bands}</ColorSpecification>'


TARGETS = [cxf_object("Target", n, device=cxf_rgb(rgb)) for n, rgb in zip(IDS, RGB)]


def cxf_readings(condition="M2", lab=LAB):
    return [cxf_object(f"{condition}_Measurement", n, cxf_lab(row)) for n, row in zip(IDS, lab)]


def cxf(objects=None, specifications="", custom=""):
    objects = cxf_readings() + TARGETS if objects is None else objects
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<CxF xmlns="http://colorexchangeformat.com/CxF3-core"><Resources>'
        f"<ObjectCollection>{''.join(objects)}</ObjectCollection>"
        f"<ColorSpecificationCollection>{specifications}</ColorSpecificationCollection>"
        f"</Resources><CustomResources>{custom}</CustomResources></CxF>"
    )
