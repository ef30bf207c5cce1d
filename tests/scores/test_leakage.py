"""Nothing of a patient who is judged may reach the model that judges them."""

from dataclasses import replace

import numpy as np
import pytest

from oncostrat.scores.api import Source, fit_score
from oncostrat.scores.recipe import Effort, recipe_class
from oncostrat.scores.resampled import Resampled
from oncostrat.scores.resampling import Kind, Task, Training, run_tasks
from tests.scores.synthetic import RECIPES, draw
from validation import scores_simulation as simulation


def with_other_held_out_patients(sources, patients):
    rng, held = np.random.default_rng(9), (patients["cohort"] != "training").to_numpy()
    patients, changed = patients.copy(), {}
    for column in ("os_time", "dfs_time", "covariate:age"):
        patients.loc[held, column] = rng.uniform(1, 90, held.sum())
    for column in ("os_event", "dfs_event", "treatment"):
        patients.loc[held, column] = 1 - patients.loc[held, column]
    for name, source in sources.items():
        features, replicates = source.features.copy(), source.replicates
        features[held] = rng.normal(50, 20, features[held].shape)
        features.iloc[np.flatnonzero(held)[::2], :2] = np.nan
        if replicates is not None:
            replicates, own = replicates.copy(), replicates["patient"].isin(features.index[held])
            replicates.loc[own, features.columns] = rng.normal(0, 99, (own.sum(), 10))
        changed[name] = Source(features, replicates=replicates)
    return changed, patients


@pytest.mark.parametrize("recipe", RECIPES)
def test_changing_held_out_patients_leaves_the_model_identical(recipe):
    model = fit_score(*draw(), **RECIPES[recipe])
    other = fit_score(*with_other_held_out_patients(*draw()), **RECIPES[recipe])
    assert len(model.terms) >= 2
    assert model.centres.fitted == ["north", "south"]
    assert other.model_dump_json() == model.model_dump_json()


def test_pooled_combat_does_leak_and_is_marked():
    settings = RECIPES["lasso"] | {"combat": "pooled"}
    model = fit_score(*draw(), **settings)
    assert model.centres.pooled
    assert fit_score(*with_other_held_out_patients(*draw()), **settings).cutoffs != model.cutoffs


def small_training(recipe):
    scenario = next(s for s in simulation.SCENARIOS if s.recipe == recipe and s.planted)
    features, outcomes = simulation.draw(scenario, scenario.patients, np.random.default_rng(0))
    effort = Effort(folds=3, repeats=2, bootstraps=12, permutations=55, random_sets=10)
    chosen = recipe_class(recipe)(**simulation.SETTINGS[recipe])
    return Training(chosen, features, outcomes, effort, 1, np.array([12.0]))


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("kind", [Kind.FOLD, Kind.BOOTSTRAP], ids=lambda kind: kind.name)
def test_a_left_out_patient_is_scored_without_the_others_who_are_left_out(recipe, kind):
    training = small_training(recipe)
    (before,) = run_tasks(training, [Task(kind)], 2)
    values, time = training.features.values.copy(), training.outcomes.time.copy()
    values[before.rows[5:]] = 7
    time[before.rows] = time[before.rows[::-1]]
    changed = replace(
        training,
        features=replace(training.features, values=values),
        outcomes=replace(training.outcomes, time=time),
    )
    (after,) = run_tasks(changed, [Task(kind)], 2)
    assert after.selected == before.selected != []
    assert after.values[:5].tolist() == before.values[:5].tolist()
    assert after.values[5:].tolist() != before.values[5:].tolist()


@pytest.mark.parametrize("recipe", ["interaction", "lasso"])
def test_results_do_not_depend_on_how_tasks_are_shared_out(recipe):
    training = small_training(recipe)
    tasks = training.tasks()
    whole = Resampled(training, run_tasks(training, tasks, 2))
    parts = Resampled(training, [t for i in (2, 0, 1) for t in run_tasks(training, tasks[i::3], 2)])
    assert len(whole.null) == 56
    assert whole.null.tolist() == parts.null.tolist()
    assert whole.random_sets.tolist() == parts.random_sets.tolist()
    metric = next(iter(whole.by_repeat))
    assert whole.estimate(metric) == parts.estimate(metric)
    if recipe == "lasso":
        assert whole.null[0] == pytest.approx(whole.by_repeat["c_index"][0])


@pytest.mark.parametrize("scenario", simulation.SCENARIOS, ids=lambda s: f"{s.recipe}, {s.name}")
def test_noise_scores_as_noise_and_planted_signal_is_found(scenario):
    """The quick version of validation/scores_simulation.py, with limits for its few runs."""
    summary = simulation.summarise(scenario, 5 if scenario.planted else 20, bootstraps=0)
    if scenario.planted:
        assert summary["rejects"] >= 0.8
        assert summary["found"] >= 0.8
    else:
        assert summary["rejects"] <= 0.2
        assert summary["cv_c"] == pytest.approx(0.5, abs=0.03)
        assert summary["apparent_rejects"] > 0.4 or summary["apparent"] > 0.54
