"""Does validation stay honest on noise, and does it find planted signal?

    python validation/scores_simulation.py [--runs 1000] [--only RECIPE] [--scenario NAME]

Prints one row per recipe and scenario, and exits with 1 if a goal is missed.
"""

import argparse
import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from oncostrat.scores.data import Catalogue, Features, Outcomes
from oncostrat.scores.measures import interaction_test
from oncostrat.scores.recipe import Effort, recipe_class
from oncostrat.scores.resampled import Resampled
from oncostrat.scores.resampling import Kind, Training, run_tasks
from oncostrat.stats.discrimination import concordance

FEATURES = 20
NEW_PATIENTS = 3000
SETTINGS = {
    "interaction": {},
    "best_subset": {"top": 5, "inner_folds": 4},
    "lasso": {"inner_folds": 4, "penalties": 20},
}


@dataclass(frozen=True)
class Scenario:
    recipe: str
    name: str
    patients: int
    prognostic: tuple[float, ...] = ()
    """Log hazard ratios of the first features."""
    predictive: tuple[float, ...] = ()
    treatment: float = 0
    permutations: int = 19

    @property
    def planted(self):
        return len(self.predictive if self.recipe == "interaction" else self.prognostic)


SCENARIOS = [
    Scenario("interaction", "noise", 170, permutations=99),
    Scenario("interaction", "main effects", 170, (0.9, -0.9, 0.7), (), -0.7, permutations=99),
    Scenario("interaction", "planted", 300, (), (1.5, -1.5), -0.3, permutations=99),
    Scenario("best_subset", "noise", 100),
    Scenario("best_subset", "planted", 100, (0.7, -0.7)),
    Scenario("lasso", "noise", 100),
    Scenario("lasso", "planted", 100, (0.7, -0.7)),
]


def draw(scenario, patients, rng):
    """Alterations, or continuous features from two centres. About a third are censored."""
    centres = np.resize(["a", "b"], patients)
    if scenario.recipe == "interaction":
        measured = truth = 1.0 * (rng.random((patients, FEATURES)) < 0.25)
    else:
        truth = rng.normal(size=(patients, FEATURES))
        measured = np.where((centres == "b")[:, None], 1.5 * truth + 1, truth)
    arm = rng.permutation(np.resize([0.0, 1.0], patients))
    effect = scenario.treatment + truth[:, : len(scenario.predictive)] @ scenario.predictive
    log_hazard = truth[:, : len(scenario.prognostic)] @ scenario.prognostic + arm * effect
    time, end = rng.exponential(24 * np.exp(-log_hazard)), rng.uniform(6, 60, patients)
    names = np.array([f"x{number}" for number in range(FEATURES)])
    catalogue = Catalogue(np.full(FEATURES, "table"), names, np.zeros(FEATURES))
    outcomes = Outcomes(np.minimum(time, end).round(1) + 0.1, time <= end, arm)
    return Features(measured, catalogue, centres), outcomes


def judge(model, features, outcomes):
    """The model's C-index, or its log interaction hazard ratio, and that one's Wald p."""
    columns = [features.catalogue.position[term.id] for term in model.terms]
    score = model.score(features.values[:, columns], features.centres)
    if model.aim == "prognostic":
        return concordance(score, outcomes.sets)[0], np.nan
    test = interaction_test(score, outcomes)
    return test.beta[0, 0], test.p[0, 0]


def simulate(scenario, seed, bootstraps=20):
    rng = np.random.default_rng([seed, SCENARIOS.index(scenario)])
    features, outcomes = draw(scenario, scenario.patients, rng)
    recipe = recipe_class(scenario.recipe)(**SETTINGS[scenario.recipe])
    predictive = recipe.aim == "predictive"
    effort = Effort(folds=5, repeats=1, bootstraps=bootstraps, permutations=scenario.permutations)
    if predictive:
        effort = replace(effort, repeats=3, bootstraps=2 * bootstraps)
    training = Training(recipe, features, outcomes, effort, seed, np.array([12.0]))
    model = training.fit().model
    resampled = Resampled(training, run_tasks(training, training.tasks(), len(model.terms)))
    value, lower, upper = resampled.estimate("log_hr" if predictive else "c_index")
    truth = 0 if predictive else 0.5
    if scenario.planted and model.terms:
        truth, _ = judge(model, *draw(scenario, NEW_PATIENTS, rng))
    folds = resampled.trials[Kind.FOLD]
    apparent, apparent_p = judge(model, features, outcomes)
    planted = {f"x{number}" for number in range(scenario.planted)}
    has_interval = model.terms and not np.isnan(lower)
    return {
        "cv_c": np.mean([concordance(t.values, outcomes.take(t.rows).sets)[0] for t in folds]),
        "rejects": resampled.p_value <= 0.05,
        "estimate": value,
        "covers": float(lower <= truth <= upper) if has_interval else np.nan,
        "margin": (upper - lower) / 2,
        "apparent": apparent,
        "apparent_rejects": apparent_p < 0.05 if predictive else np.nan,
        "found": planted <= {term.name for term in model.terms} if planted else np.nan,
    }


def summarise(scenario, runs, **options):
    table = pd.DataFrame([simulate(scenario, seed, **options) for seed in range(runs)], dtype=float)
    return {**table.mean(), "estimate_sd": table["estimate"].std()}


def meets_goals(scenario, summary):
    if scenario.planted:
        return summary["rejects"] >= 0.8 and summary["found"] >= 0.8
    centred = scenario.name != "noise" or abs(summary["cv_c"] - 0.5) <= 0.02
    return centred and summary["rejects"] <= 0.07


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", choices=SETTINGS)
    parser.add_argument("--scenario", choices={scenario.name for scenario in SCENARIOS})
    arguments, missed = parser.parse_args(), False
    for scenario in SCENARIOS:
        if arguments.only in (None, scenario.recipe) and arguments.scenario in (
            None,
            scenario.name,
        ):
            summary = summarise(scenario, arguments.runs)
            missed |= not meets_goals(scenario, summary)
            figures = "  ".join(f"{k} {v:.3f}" for k, v in summary.items() if not np.isnan(v))
            print(f"{scenario.recipe}, {scenario.name}: {figures}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
