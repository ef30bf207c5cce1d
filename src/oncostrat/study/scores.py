"""The `scores` section of the config."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from oncostrat.study.section import InputFile, Name, Section, Several


class Validation(Section):
    hold_out: float | None = Field(None, gt=0, lt=1)
    """Set this share of the training patients aside as the cohort `held_out`. The split is seeded,
    and stratified by event, arm and centre."""
    hold_out_centres: Several[str] = []
    """Centres to set aside, each as a validation cohort under its own name."""
    folds: int = Field(10, ge=2, le=100)
    """Folds of cross-validation. Lowered if need be, so that each fold has two events."""
    repeats: int | None = Field(None, ge=1, le=10_000)
    """Repeats of cross-validation. Default: 100 for `interaction`, else 5."""
    leave_one_out: bool | None = None
    """Also score each patient by a model of all the others. Default: for `interaction` only."""
    bootstraps: int | None = Field(None, ge=20, le=100_000)
    """Reruns of the recipe behind each cross-validated interval. Default: 500 for `interaction`,
    else 100."""
    permutations: int | None = Field(None, ge=0, le=1_000_000)
    """Reruns behind the p-value. Default: 999 for `interaction`, else 199."""
    random_sets: int | None = Field(None, ge=0, le=100_000)
    """Random feature sets to compare the score with. Default: 1,000 for `lasso`, else 0."""
    jobs: int | None = Field(None, ge=1, le=1000)
    """How many jobs share the reruns. Results do not depend on it. Default: 1 for `interaction`
    and for a frozen model, else 4."""


class Score(Section):
    """Any further key is a setting of the recipe."""

    model_config = ConfigDict(extra="allow")

    recipe: str | None = None
    """How to derive the score: `interaction`, `best_subset` or `lasso`."""
    model: str | None = None
    """Instead of `recipe`, a frozen model: `minerva`, `radscore`, `resistance8` or a model.json."""
    features: Several[str] = []
    """The feature sources, which are joined side by side on the patient id."""
    train: Several[str] = []
    """Instead of `features`: expression datasets that together are the training cohort."""
    validate_on: Several[str] = Field([], alias="validate")
    """With `train`: expression datasets that are each a validation cohort."""
    endpoint: Name | None = None
    """The endpoint to fit and to judge by. Without it, a frozen model gives scores only."""
    candidates: Annotated[
        Literal["discovery"] | InputFile | None, Field(union_mode="left_to_right")
    ] = None
    """Use only these features: `discovery` for the genes of `expression.discovery`, or a table
    with `feature` and, optionally, `direction` (1 for a hazard ratio above one, -1 for below)."""
    horizons: Several[Annotated[float, Field(gt=0)]] = Field([12, 36, 60], min_length=1)
    """Months at which AUC, calibration and the nomogram are given."""
    benefit_at: float = Field(24, gt=0)
    """The month at which the arms' survival is compared in each group of a predictive score."""
    covariate_fdr: float = Field(0.05, gt=0, le=1)
    """Covariates under this false discovery rate form the clinical model. 1 keeps them all."""
    stepwise_p: float = Field(0.05, gt=0, le=1)
    """The p-value at which a covariate joins the score in the combined model."""
    validation: Validation = Validation()
    """Held-out patients and the amount of resampling."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if bool(self.recipe) == bool(self.model):
            raise ValueError("give either a `recipe` to derive a score or a `model` to apply one.")
        if bool(self.features) == bool(self.train):
            raise ValueError("give either `features` (sources to join) or `train` (datasets).")
        if self.validate_on and not self.train:
            raise ValueError(
                "`validate` goes with `train`. With `features`, use `patients.cohort`."
            )
        if self.recipe and not self.endpoint:
            raise ValueError("a recipe needs an `endpoint`. Add it.")
        if self.model and self.candidates:
            raise ValueError("a frozen model has its own features. Remove `candidates`.")
        if self.model and (self.validation.hold_out or self.validation.hold_out_centres):
            raise ValueError("a frozen model is fitted on nobody here, so hold nobody out.")
        if len(set(self.sources)) < len(self.sources):
            raise ValueError("a source is named twice. Name each once.")
        return self

    @property
    def sources(self) -> list[str]:
        return [*self.features, *self.train, *self.validate_on]

    @property
    def recipe_settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @property
    def candidates_file(self) -> Path | None:
        if self.candidates == "discovery":
            return Path("results/expression/candidates.tsv")
        return self.candidates
