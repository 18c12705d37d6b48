"""The `magnitude` section of a study file."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class Boosting(BaseModel):
    """XGBoost's parameters, with its own defaults."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    learning_rate: float = Field(0.3, gt=0, le=1, description="The shrinkage of each tree, XGBoost's eta.")
    max_depth: int = Field(6, ge=1, le=20, description="The depth of a tree.")
    min_child_weight: float = Field(1.0, ge=0, description="The fewest rows, by weight, in a leaf.")
    gamma: float = Field(0.0, ge=0, description="The smallest gain that makes a split.")
    subsample: float = Field(1.0, gt=0, le=1, description="The share of the rows that each tree sees.")
    colsample_bytree: float = Field(1.0, gt=0, le=1, description="The share of the features that each tree sees.")
    reg_lambda: float = Field(1.0, ge=0, description="The L2 penalty on the leaves.")
    reg_alpha: float = Field(0.0, ge=0, description="The L1 penalty on the leaves.")
    max_bin: int = Field(256, ge=2, description="The most split points of a feature.")


class MagnitudeSettings(BaseModel):
    """How the magnitude models are trained and scored. Every grid with features that does not train is scored."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    kind: Literal["paper", "general"] = Field("paper", description="The model, which needs the features of that name.")
    training: list[str] = Field(["train"], min_length=1, description="The grids that the trees are fitted to.")
    calibration: list[str] = Field(min_length=1, description="The grids whose errors set the intervals.")
    rounds: int = Field(100, ge=1, le=10_000, description="Rounds of boosting.")
    xgboost: Boosting = Field(Boosting(), description="XGBoost's parameters.")
    export: bool = Field(False, description="Write each grid's item-level rows to data/, as CSV.")

    @property
    def parameters(self) -> dict[str, Any]:
        return self.xgboost.model_dump()

    def problems(self, features: Mapping[str, list[str]], streams: Mapping[str, str]) -> Iterator[str]:
        """Check this section against each grid's feature functions and random stream."""
        for key, grids in (("training", self.training), ("calibration", self.calibration)):
            for grid in grids:
                if grid not in features:
                    yield f"magnitude.{key}: there is no grid {grid!r}. The grids are {', '.join(features)}."
                elif not features[grid]:
                    yield f"magnitude.{key}: grid {grid} runs no suite with `features: {self.kind}`. Add one."
        trained_on = {streams.get(grid) for grid in self.training}
        for grid, functions in features.items():
            if len(functions) > 1:
                yield f"grids.{grid}.suites: {len(functions)} suites give features, and the models read one. Name it."
            elif functions and functions[0] != self.kind and ":" not in functions[0]:
                yield f"magnitude.kind: {self.kind} cannot use the {functions[0]} features of grid {grid}."
            if grid in self.training and grid in self.calibration:
                yield f"magnitude.calibration: {grid} is a training grid, whose errors are too small. Name another."
            elif functions and grid not in self.training and streams[grid] in trained_on:
                yield f"grids.{grid}.stream: it is a training grid's, so the two could share draws. Remove it."
