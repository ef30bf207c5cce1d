"""The methods, put together from what each stage says that it did."""

import pandas as pd

from oncostrat.report.blocks import Listing, Note, Section
from oncostrat.report.files import Results


def methods_section(results: Results) -> Section:
    section = Section("methods", "Methods")
    provenance = results.record("provenance.json")
    programs: dict[str, str] = dict(provenance["programs"])
    citations: list[str] = []
    stages = {arm: arm.capitalize() for arm in results.arms}
    for name in results.scores:
        stages[f"scores/{name}"] = f"Score {name}"
        for pattern in ("classifier/performance.tsv", "microenvironment/comparison.tsv"):
            for folder in results.folders(f"scores/{name}/{pattern}"):
                stages[folder] = f"{pattern.partition('/')[0].capitalize()} of {name}"
    for folder, heading in stages.items():
        methods = results.record(f"{folder}/methods.json")
        section.add(Note("\n".join(methods["text"]), heading=heading))
        programs |= methods["programs"]
        citations += methods["citations"]
    inputs = pd.DataFrame(provenance["inputs"])
    section.add(
        Note("\n".join(dict.fromkeys(citations)), heading="References"),
        Listing(
            "Programs", pd.DataFrame(programs.items(), columns=["program", "version"]), folded=True
        ),
        Listing(
            "Inputs",
            inputs.head(200),
            f"The seed was {provenance['seed']}. provenance.json has all {len(inputs):,} "
            "checksums and every setting.",
            folded=True,
        ),
    )
    return section
