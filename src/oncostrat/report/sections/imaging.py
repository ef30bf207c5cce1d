"""The imaging arm's section."""

from oncostrat.report.blocks import Gallery, Listing, Section
from oncostrat.report.files import RESULTS, Results

_PICTURES = 12


def imaging_section(results: Results, links: dict[str, str]) -> Section:
    section = Section("imaging", "Imaging")
    lesions = results.table("imaging/lesions.tsv")
    by_size = lesions.sort_values("volume_ml")
    last = len(by_size) - 1
    picked = {round(i * last / (_PICTURES - 1)) for i in range(_PICTURES)} if last >= 0 else set()
    pictures = {
        f"{row['patient']}, {row['modality']}, {row['volume_ml']:.3g} mL": RESULTS / row["picture"]
        for row in by_size.iloc[sorted(picked)].to_dict("records")
    }
    section.add(
        Gallery(
            "Contours on the images",
            f"{len(pictures)} of {len(lesions):,} lesions, from the smallest to the largest, in "
            "three planes; each patient's page has their own. The orange line should follow the "
            "lesion, and leave out vessels, bone and bladder.",
            pictures,
        ),
        Listing(
            "Lesions",
            lesions.drop(columns=["picture", "mask", "sample"]).dropna(axis=1, how="all"),
            "Values are in HU or SUV. Sort by volume or maximum to find a wrong contour or unit.",
            folded=True,
            links=links,
        ),
    )
    return section
