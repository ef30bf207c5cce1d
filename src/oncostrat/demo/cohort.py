"""The synthetic patients: what is planted in each, and the outcomes that follow from it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

PATIENTS = 300
TRAINING = 210

# Each alteration's prevalence, and its log hazard ratio for DFS under the experimental arm alone.
ALTERATIONS = {
    "RB1_alteration": (0.25, 1.8),
    "NKX2-1_gain": (0.25, -1.6),
    "TP53_missense_exon4_5": (0.25, -1.4),
    "CDK4_gain": (0.15, 0.0),
    "MYC_gain": (0.15, 0.0),
}


def draw_cohort(seed: int) -> pd.DataFrame:
    """One row per patient: clinical columns, planted truth, then outcomes.

    Three signals are planted. `ALTERATIONS` change the treatment's effect on DFS. `heterogeneity`,
    which shows as lesion texture, shortens PFS. `resistance`, which shows in gene expression,
    shortens OS. The last two are standard normal.
    """
    rng = np.random.default_rng(seed)
    order = np.arange(PATIENTS)
    cohort = pd.DataFrame(
        {
            "patient": [f"P{number + 1:03d}" for number in order],
            "cohort": np.where(order < TRAINING, "training", "validation"),
            "centre": np.where(order % 2, "south", "north"),
            "arm": rng.permutation(np.resize(["gefitinib", "chemotherapy"], PATIENTS)),
            "age": rng.normal(61, 9, PATIENTS).round().astype(int),
            "sex": rng.choice(["female", "male"], PATIENTS, p=[0.58, 0.42]),
            "stage": rng.choice(["II", "III"], PATIENTS, p=[0.4, 0.6]),
            "heterogeneity": rng.normal(size=PATIENTS),
            "resistance": rng.normal(size=PATIENTS),
        }
    )
    treatment_effect = np.full(PATIENTS, -0.2)
    for name, (prevalence, effect) in ALTERATIONS.items():
        cohort[name] = (rng.random(PATIENTS) < prevalence).astype(int)
        treatment_effect += effect * cohort[name].to_numpy()
    clinical = 0.5 * (cohort["stage"] == "III") + 0.02 * (cohort["age"] - 61)
    log_hazards = {
        "dfs": (24, clinical + treatment_effect * (cohort["arm"] == "gefitinib")),
        "pfs": (14, clinical + 1.5 * cohort["heterogeneity"]),
        "os": (45, clinical + 0.9 * cohort["resistance"]),
    }
    follow_up = rng.uniform(48, 96, PATIENTS)
    for endpoint, (median, log_hazard) in log_hazards.items():
        time = _event_times(rng, median, log_hazard.to_numpy(dtype=float))
        cohort[f"{endpoint}_months"] = np.minimum(time, follow_up).round(1).clip(0.1)
        cohort[f"{endpoint}_event"] = (time <= follow_up).astype(int)
    return cohort


def _event_times(
    rng: np.random.Generator, median: float, log_hazard: NDArray[np.float64]
) -> NDArray[np.float64]:
    return np.asarray(rng.exponential(median / np.log(2) * np.exp(-log_hazard)))
