"""The multi-group design of Chen Kaptur and Zhang (2024), extended to booklets, surveys and partial credit.

A condition is a dump of `multigroup_factors.Factors`, which describes and checks each factor.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from itemdif.data import MISSING, Array, Condition, ItemBank, Responses, Truth
from itemdif.irt.model import draw_scores

Row = Mapping[str, Any]

_ADDED_STEPS = (-0.5, 0.5)
"""The steps of an item that `partial_credit_share` turns into a 0/1/2 item."""


def multigroup(condition: Condition, rng: np.random.Generator) -> tuple[Responses, Truth]:
    """One data set. The groups after the reference keep the table's order, so that a position hints at nothing."""
    groups, dif_groups = _draw_groups(condition, rng)
    bank = _draw_test(condition, rng)
    forms, shares = _booklets(condition["booklets"], bank.names, groups)
    offered = (shares[dif_groups[0]] > 0) @ forms
    a_shift, b_shift = _draw_shifts(condition, len(groups), dif_groups, offered, rng)

    sizes = [simulated_size(group, condition["sample_scale"]) for group in groups]
    cluster = _clusters(sizes, condition["cluster_size"])
    standing, weights = _draw_people(condition, cluster, rng)
    scores = []
    for g, (group, people) in enumerate(zip(groups, np.split(np.arange(sum(sizes)), np.cumsum(sizes)), strict=False)):
        theta = group["mean"] + group["sd"] * standing[people]
        if condition["cluster_item_sd"]:
            local = cluster[people] - cluster[people[0]]
            effects = rng.normal(0, condition["cluster_item_sd"], (local[-1] + 1, len(bank.names)))
            theta = theta[:, None] + effects[local]
        scores.append(draw_scores(replace(bank, a=bank.a + a_shift[g], b=bank.b + b_shift[g]), theta, rng))
    table, booklet = np.concatenate(scores), None
    if condition["booklets"] != 1:
        booklet = np.concatenate([_deal(share, n, rng) for share, n in zip(shares, sizes, strict=True)])
        table[~forms[booklet]] = MISSING

    responses = Responses(
        table,
        np.repeat(np.arange(len(groups)), sizes),
        bank.names,
        tuple(group["group"] for group in groups),
        models=bank.models,
        weights=weights,
        cluster=cluster if condition["cluster_size"] > 1 else None,
        booklet=booklet,
    )
    unit = groups[0]["sd"]
    return responses, Truth(b_shift=(b_shift - b_shift[0]) / unit, a_shift=(a_shift - a_shift[0]) * unit)


def simulated_size(group: Row, sample_scale: float) -> int:
    """The people drawn for a group: its effective sample size."""
    return round(group["n"] * sample_scale / group["design_effect"])


def item_bank(items: Sequence[Row]) -> ItemBank:
    """The rows of an item table as arrays."""
    a, b, c = (np.array([item[name] for item in items], float) for name in "abc")
    steps = None
    if top := max(len(item["steps"]) for item in items):
        steps = np.full((len(items), top), np.nan)
        for row, item in zip(steps, items, strict=True):
            row[: len(item["steps"]) or 1] = item["steps"] or 0
    return ItemBank(tuple(item["item"] for item in items), tuple(item["model"] for item in items), a, b, c, steps)


def _draw_groups(condition: Condition, rng: np.random.Generator) -> tuple[list[Row], list[int]]:
    """The groups, reference first, and the positions of those with DIF, focal first."""
    table = condition["groups"]
    names = [row["group"] for row in table]
    reference = names.index(condition["reference"])
    chosen = [reference]
    if condition["focal"] not in (None, condition["reference"]):
        chosen.append(names.index(condition["focal"]))
    rest = [row for row in rng.permutation(len(table)).tolist() if row not in chosen]
    chosen += sorted(rest, key=lambda row: names[row] in condition["drawn_last"])
    while len(chosen) < condition["n_groups"]:
        chosen += (len(chosen) + rng.permutation(len(table))).tolist()
    chosen = [reference, *sorted(chosen[1 : condition["n_groups"]])]

    focal = [] if condition["focal"] is None else [chosen.index(names.index(condition["focal"]))]
    others = [g for g in (1 + rng.permutation(len(chosen) - 1)).tolist() if g not in focal]
    return _rows(table, chosen, "group"), (focal + others)[: condition["dif_groups"]]


def _draw_test(condition: Condition, rng: np.random.Generator) -> ItemBank:
    table, length = condition["items"], condition["n_items"]
    whole = length - length % len(table)
    extra = whole + np.sort(rng.choice(len(table), length - whole, replace=False))
    items = _rows(table, [*range(whole), *extra.tolist()], "item")
    binary = [j for j, item in enumerate(items) if not item["steps"]]
    for j in rng.choice(binary, round(condition["partial_credit_share"] * len(binary)), replace=False):
        items[j] = {**items[j], "model": "GPCM", "c": 0.0, "steps": _ADDED_STEPS}
    return item_bank(items)


def _rows(table: Sequence[Row], positions: Sequence[int], name: str) -> list[Row]:
    """Rows of a table that repeats without end. A repeat's name is numbered, and `source` is the original's."""
    rows: list[Row] = []
    for position in positions:
        repeat, index = divmod(position, len(table))
        source = table[index][name]
        rows.append({**table[index], name: f"{source} ({repeat + 1})" if repeat else source, "source": source})
    return rows


def _booklets(booklets: int | Sequence[Row], items: Sequence[str], groups: Sequence[Row]) -> tuple[Array, Array]:
    """(booklets, items) which items each holds, and (groups, booklets) how a group's people divide over them."""
    if isinstance(booklets, int):
        block = np.arange(len(items)) % booklets
        return (block - np.arange(booklets)[:, None]) % booklets < 2, np.ones((len(groups), booklets))
    forms = np.array([np.isin(items, booklet["items"]) for booklet in booklets])
    shares = [[1 if b["shares"] is None else b["shares"].get(g["source"], 0) for b in booklets] for g in groups]
    return forms, np.array(shares, float)


def _deal(shares: Array, n_people: int, rng: np.random.Generator) -> Array:
    """A booklet for each person, in the stated proportions as nearly as whole people allow."""
    edges = np.round(np.cumsum(shares) / shares.sum() * n_people).astype(int)
    return rng.permutation(np.repeat(np.arange(len(shares)), np.diff(edges, prepend=0)))


def _draw_shifts(
    condition: Condition, n_groups: int, dif_groups: Sequence[int], offered: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """(groups, items) shifts in slope and in difficulty, on the table's scale. The DIF groups share their DIF items."""
    dif_items = rng.choice(np.flatnonzero(offered), condition["dif_items"], replace=False)
    direction = condition["dif_direction"]
    sign = np.full((len(dif_groups), len(dif_items)), -1.0 if direction == "down" else 1.0)
    if direction == "opposite_groups":
        sign[1::2] = -1
    if direction == "opposite_items":
        sign[:, 1::2] = -1
    shift = np.zeros((n_groups, len(offered)))
    shift[np.ix_(dif_groups, dif_items)] = sign * condition["dif_size"]
    in_slope, in_difficulty = (condition["dif_parameter"] in (name, "both") for name in "ab")
    return shift * in_slope * (-1 if direction == "opposite_parameters" else 1), shift * in_difficulty


def _clusters(sizes: Sequence[int], cluster_size: int) -> Array:
    """(persons,) cluster codes. Clusters nest in groups, and a group's last one takes the remainder."""
    return np.cumsum(np.concatenate([np.arange(n) % cluster_size == 0 for n in sizes])) - 1


def _draw_people(condition: Condition, cluster: Array, rng: np.random.Generator) -> tuple[Array, Array | None]:
    """Standardized abilities, and weights under which they are standard normal."""

    def clustered_normal() -> Array:
        own, icc = rng.standard_normal(len(cluster)), condition["cluster_icc"]
        return np.sqrt(1 - icc) * own + np.sqrt(icc) * rng.standard_normal(cluster[-1] + 1)[cluster] if icc else own

    standing = clustered_normal()
    if not condition["weight_cv"]:
        return standing, None
    spread, r = np.sqrt(np.log1p(condition["weight_cv"] ** 2)), condition["weight_correlation"]
    weights = np.exp(spread * (r * standing + np.sqrt(1 - r**2) * clustered_normal()))
    # Sampling in proportion to 1 / weight moves a normal ability by its covariance with the log weight.
    return standing - spread * r, weights
