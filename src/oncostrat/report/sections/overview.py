"""Who is in the study: the flow of patients, the quality of samples, and the index of pages."""

from collections.abc import Mapping

import pandas as pd

from oncostrat.report.blocks import Listing, Section
from oncostrat.report.files import Results


def failed_samples(results: Results) -> list[dict[str, str]]:
    """`arm sample cause fix log` of every sample that was left out."""
    failed = []
    for arm in results.arms:
        qc = results.table(f"{arm}/qc.tsv")
        rows = qc[qc["status"] == "failed"][["sample", "cause", "fix", "log"]].fillna("")
        failed += [
            {"arm": arm} | {str(k): v for k, v in r.items()} for r in rows.to_dict("records")
        ]
    return failed


def flow_section(results: Results, links: Mapping[str, str]) -> Section:
    section = Section("flow", "Flow and quality")
    section.add(Listing("Patient flow", _flow(results), "Who was left out, where and why."))
    for arm in results.arms:
        qc = results.table(f"{arm}/qc.tsv")
        failed = qc["status"] == "failed"
        warned = qc.reindex(columns=["warning"])["warning"].notna() & ~failed
        doubts = f", {warned.sum():,} with a warning" if warned.any() else ""
        section.add(
            Listing(
                f"Quality control: {arm}, {failed.sum():,} of {len(qc):,} samples failed{doubts}",
                pd.concat([qc[failed], qc[warned], qc[~failed & ~warned]]).dropna(
                    axis=1, how="all"
                ),
                "Failures come first. Sort by a column to find a sample unlike the rest.",
                folded=not failed.any(),
                links=links,
            )
        )
    return section


def _flow(results: Results) -> pd.DataFrame:
    rows = []
    if results.has("patients.tsv"):
        rows.append(("Patient table", len(results.table("patients.tsv")), 0, ""))
    for arm in results.arms:
        qc = results.patients_samples(arm)
        everyone, failed = (
            qc["patient"].nunique(),
            qc[qc["status"] == "failed"]["patient"].nunique(),
        )
        if everyone:
            why = f"{failed:,} with a failed sample" if failed else ""
            sound = qc[qc["status"] != "failed"]["patient"].nunique()
            rows.append((arm.capitalize(), sound, everyone - sound, why))
    for name in results.scores:
        summary = results.record(f"scores/{name}/summary.json")
        kept, dropped = summary["cohorts"], summary["dropped"]
        cohorts = ", ".join(f"{cohort} {count:,}" for cohort, count in kept.items())
        why = "; ".join(f"{reason} ({count:,})" for reason, count in dropped.items())
        stage = f"Score {name}" + (f" ({cohorts})" if cohorts else "")
        rows.append((stage, sum(kept.values()), sum(dropped.values()), why))
    return pd.DataFrame(rows, columns=["stage", "patients", "left out", "why"])


def index_section(results: Results, links: Mapping[str, str]) -> Section:
    index = pd.DataFrame(index=pd.Index(list(links), name="patient"))
    for name in results.scores:
        rows = results.table(f"scores/{name}/patients.tsv").set_index("patient")
        index[f"{name}: score"], index[f"{name}: group"] = rows["score"], rows["group"]
    section = Section("patients", "Patients")
    caption = "Each id leads to a printable page, in the report folder beside this file."
    section.add(
        Listing(
            "Scores and groups", index.dropna(axis=1, how="all").reset_index(), caption, links=links
        )
    )
    return section
