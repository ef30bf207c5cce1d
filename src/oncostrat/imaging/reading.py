"""Read a scan or a mask in any format. pydicom is imported only for DICOM: it is slow to load."""

import numpy as np

from oncostrat.errors import BadSample
from oncostrat.imaging.grid import Contour, Volume, occupied
from oncostrat.imaging.image_files import read_image, read_layers
from oncostrat.imaging.roi import choose_structures
from oncostrat.imaging.sources import ImageSource, MaskSource, is_image_file


def read_scan(source: ImageSource) -> Volume:
    """The image in HU or SUV."""
    if is_image_file(source.path):
        return read_image(source.path)
    from oncostrat.imaging.series import read_series

    return read_series(source)


def read_contour(source: MaskSource, scan: Volume) -> Contour:
    """The chosen structures, on the scan's grid."""
    if is_image_file(source.path):
        return Contour.placed(_read_labels(source), scan.grid)
    from oncostrat.imaging.dicom_masks import read_dicom_mask

    return Contour.placed(read_dicom_mask(source, scan), scan.grid)


def _read_labels(source: MaskSource) -> Volume:
    layers, fields = read_layers(source.path)
    box = occupied(layers[0].voxels if len(layers) == 1 else np.any([v.voxels for v in layers], 0))
    if box is None:
        raise BadSample(f"The mask {source.path} is empty.", "Save it with the lesion marked.")
    labels = [layer.voxels[box] for layer in layers]
    values = np.unique(labels)
    if not (np.isfinite(values).all() and (values == values.round()).all()):
        raise BadSample(
            f"The mask {source.path} holds fractions or NaN, not labels.",
            "Threshold it, and check that `image` and `mask` are not swapped.",
        )
    # Number, name and layer. 3D Slicer names its segments in the header.
    structures = [
        (int(fields.get(f"{key}_LabelValue", 1)), name, int(fields.get(f"{key}_Layer", index)))
        for index, key in enumerate(f"Segment{i}" for i in range(len(fields)))
        if (name := fields.get(f"{key}_Name")) is not None
        and (len(layers) > 1 or f"{key}_LabelValue" in fields)
    ] or [
        (int(value), "", layer)
        for layer, voxels in enumerate(labels)
        for value in (values if len(layers) == 1 else np.unique(voxels))
        if value
    ]
    chosen = choose_structures(source, [(number, name) for number, name, _ in structures])
    marked = [labels[structures[i][2]] == structures[i][0] for i in chosen]
    return Volume(np.logical_or.reduce(marked), layers[0].grid.part(box))
