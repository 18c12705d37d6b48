"""Trained magnitude models: XGBoost boosters in their portable format, beside a card that describes them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from itemdif.data import Array
from itemdif.errors import InputError

if TYPE_CHECKING:
    from xgboost import Booster

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Model:
    """On disk, a folder with card.json and one `name`.ubj for each booster."""

    boosters: dict[str, "Booster"]
    card: dict[str, Any]

    def predict(self, booster: str, features: Mapping[str, Array]) -> Array:
        """A prediction for each row. A booster finds its features by name, and NaN is a missing value."""
        trees = self.boosters[booster]
        return trees.inplace_predict(_matrix(features, trees.feature_names or ())).astype(float)

    def save(self, folder: Path) -> None:
        import xgboost

        folder.mkdir(parents=True, exist_ok=True)
        for name, booster in self.boosters.items():
            (folder / f"{name}.ubj").write_bytes(booster.save_raw("ubj"))
        features = {name: booster.feature_names for name, booster in self.boosters.items()}
        card = {"format": FORMAT, "xgboost_version": xgboost.__version__} | self.card | {"boosters": features}
        (folder / "card.json").write_text(json.dumps(card, indent=1, ensure_ascii=False) + "\n", "utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Model":
        import xgboost

        card = json.loads((folder / "card.json").read_text("utf-8"))
        if card["format"] > FORMAT:
            raise InputError(f"The model in {folder} has format {card['format']}. Upgrade itemdif to read it.")
        files = {name: bytearray((folder / f"{name}.ubj").read_bytes()) for name in card["boosters"]}
        return cls({name: xgboost.Booster({"nthread": 1}, model_file=data) for name, data in files.items()}, card)


@cache
def shipped(name: str) -> Model:
    """A model that comes with the package."""
    return Model.load(Path(__file__).with_name("models") / name)


def fit_booster(
    features: Mapping[str, Array],
    names: Sequence[str],
    target: Array,
    rounds: int,
    parameters: Mapping[str, Any],
    weight: Array | None = None,
) -> "Booster":
    """Boost trees on the features `names`, with XGBoost's defaults but for `parameters`."""
    import xgboost

    rows = xgboost.DMatrix(_matrix(features, names), target, weight=weight, feature_names=list(names), nthread=1)
    # The copy drops the training rows, which a fresh booster keeps as a cache.
    return xgboost.train({"nthread": 1, **parameters}, rows, rounds).copy()


def _matrix(features: Mapping[str, Array], names: Sequence[str]) -> Array:
    return np.stack([features[name] for name in names], axis=1, dtype=np.float32)
