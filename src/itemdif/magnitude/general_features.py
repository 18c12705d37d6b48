"""The features of the `general` model, for training and for users' data alike.

Swapping the two groups must flip the estimate's sign and nothing else. So each pair is put on its pooled scale, and
turned so that its direct estimate is positive. The columns `sign` and `scale` undo this.
"""

import numpy as np

from itemdif.data import Array
from itemdif.detect.analysis import Analysis
from itemdif.detect.shifts import Shifts
from itemdif.errors import FitError
from itemdif.magnitude.shrinkage import posterior

# These change sign when the groups are swapped; the others do not.
_SIGNED = (
    *("shrunk", "shrinkage", "link_error", "slab_mean", "others_mean", "median", "same_item_elsewhere"),
    *("impact", "log_sd_ratio", "log_size_ratio", "off_target_impact"),
)
FEATURES = (
    *("size", "z", "se", "link_se", "shrunk_sd", "shifted", "share", "slab_sd", "others_sd", "linking_share"),
    *("slope", "mean_slope", "guessing", "off_target", "smaller_group", "n_items", "n_studied", "n_groups"),
    *("slope_parameters", "anchored", "chosen_by_bic", *_SIGNED),
)
COLUMNS = ("direct", "direct_se", "sign", "scale", *FEATURES)
# How far groups' log SDs differ in real data. A noisy estimate of the ratio is pulled towards 1 accordingly.
_LOG_SD_SPREAD = 0.2


def general_features(analysis: Analysis) -> dict[str, Array]:
    """A row for each focal group and each item that is not a declared anchor. A row that failed holds NaN."""
    responses, studied = analysis.responses, analysis.undeclared
    table = {name: np.full(responses.answered.shape, np.nan) for name in COLUMNS}
    try:
        shifts = analysis.shifts(loose_slopes=False)
    except FitError:
        pass
    else:
        for group in range(1, responses.n_groups):
            items = np.flatnonzero(studied & np.isfinite(shifts.estimate[group]))
            for name, values in _of_group(analysis, shifts, group, items).items() if len(items) else ():
                table[name][group, items] = values
    group_of, item_of = np.nonzero(np.outer(np.arange(responses.n_groups) > 0, studied))
    return {"item": item_of, "group": group_of} | {name: table[name][group_of, item_of] for name in COLUMNS}


def _of_group(analysis: Analysis, shifts: Shifts, group: int, items: Array) -> dict[str, Array | float]:
    responses, fit = analysis.responses, shifts.fit
    bank, sizes = fit.bank(), responses.group_sizes[[0, group]]
    pooled_sd = fit.sd[group] ** (sizes[1] / sizes.sum())
    ratio_variance = (1 + 5 / responses.n_items) ** 2 * (0.5 / sizes).sum()
    anchored = analysis.declared_anchors is not None

    direct, se = shifts.estimate[group, items] / pooled_sd, shifts.se[group, items] / pooled_sd
    location, noise = shifts.location[group] / pooled_sd, shifts.noise[group] / pooled_sd**2
    link_se = float(np.nansum(1 / noise[shifts.links[group]]) ** -0.5)
    found = posterior(location[items], noise[items], link_se, anchored)

    others = np.where(np.eye(len(items), dtype=bool), 0, 1 / (se**2 + 0.25))
    total = np.where(others.any(axis=1), others.sum(axis=1), np.nan)
    others_mean = others @ direct / total
    # The fit centres each group's shifts, and the link says by how much that misplaces the group's mean.
    link = np.median(fit.shifts[group, items] / bank.a[items] - shifts.location[group, items])
    impact = (fit.mean[group] - link) / pooled_sd
    off_target = bank.b[items] / pooled_sd + direct / 2 - impact / 2

    features = {
        "size": np.abs(direct),
        "z": np.abs(direct) / se,
        "se": se,
        "link_se": link_se,
        "shrunk": found.mean,
        "shrinkage": found.mean - direct,
        "shrunk_sd": found.sd,
        "shifted": found.shifted,
        "link_error": found.link,
        "share": found.share,
        "slab_mean": found.slab_mean,
        "slab_sd": found.slab_sd,
        "others_mean": others_mean,
        "median": np.median(direct),
        "others_sd": np.sqrt(np.maximum(others @ direct**2 / total - others_mean**2, 0)),
        "same_item_elsewhere": _elsewhere(shifts, group, items) / pooled_sd,
        "linking_share": shifts.links[group].mean(),
        "slope": bank.a[items] * pooled_sd,
        "mean_slope": bank.a.mean() * pooled_sd,
        "guessing": bank.c[items],
        "off_target": off_target,
        "off_target_impact": off_target * impact,
        "impact": impact,
        "log_sd_ratio": np.log(fit.sd[group]),
        "log_size_ratio": np.log(sizes[1] / sizes[0]),
        "smaller_group": sizes.min(),
        "n_items": responses.n_items,
        "n_studied": len(items),
        "n_groups": responses.n_groups,
        "slope_parameters": float(not fit.layout.common_slope.any()),
        "anchored": float(anchored),
        "chosen_by_bic": float(analysis.chosen_by_bic),
    }
    sign = np.where(direct < 0, -1.0, 1.0)
    return (
        features
        | {name: features[name] * sign for name in _SIGNED}
        | {
            "direct": shifts.estimate[group, items],
            "direct_se": shifts.se[group, items],
            "sign": sign,
            "scale": pooled_sd ** (_LOG_SD_SPREAD**2 / (_LOG_SD_SPREAD**2 + ratio_variance)),
        }
    )


def _elsewhere(shifts: Shifts, group: int, items: Array) -> Array:
    """The item's mean shift in the other focal groups. They share the reference, and so a part of the error."""
    rest = np.delete(np.arange(len(shifts.se)), [0, group])
    weight = np.nan_to_num(1 / shifts.se[rest][:, items] ** 2)
    total = np.where(weight.any(axis=0), weight.sum(axis=0), np.nan)
    return np.nansum(weight * shifts.estimate[rest][:, items], axis=0) / total
