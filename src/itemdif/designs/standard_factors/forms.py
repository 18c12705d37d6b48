"""The factors that decide which answers there are, and how they hang together."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from itemdif.designs.parts.checks import expecting
from itemdif.designs.parts.missing import Mechanism
from itemdif.designs.standard_factors.groups import GroupFactors
from itemdif.designs.standard_factors.items import ItemFactors

MAX_STAGES = 5
MAX_MODULES = 10


class FormFactors(GroupFactors, ItemFactors):
    missing_share: Annotated[float | list[float], expecting("a number or a list by group", (0, 0.9))] = Field(
        0.0, description="The share of answers that are missing, in every group or as a list by group."
    )
    missing: Mechanism = Field(
        "random",
        description="`random`: completely at random. `low_ability`: the chance falls with a person's rank in their "
        "group, from twice the share to 0. `not_reached`: the last items, at each person's own pace.",
    )
    booklets: int = Field(
        1,
        ge=1,
        description="A number k deals the items into k blocks and gives each person two neighbouring ones (1: the "
        "whole test).",
    )
    stages: Annotated[list[int] | None, expecting("a list such as [1, 3]", (1, MAX_MODULES))] = Field(
        None, description="An adaptive multistage test: the number of modules in each stage, such as `[1, 3]`."
    )
    testlets: int = Field(0, ge=0, description="Cut the test into this many testlets of neighbouring items.")
    testlet_sd: float = Field(0.7, ge=0, le=5, description="The SD of a person's effect on a testlet.")

    def _resolve_forms(self) -> Iterator[str]:
        n_items = len(self.models)
        yield from self._resolve_missing()
        if self.booklets == 2 or self.booklets > n_items:
            yield f"booklets: a rotation takes 3 to {n_items} booklets, and 1 gives everybody the whole test"
        if self.stages is not None:
            if not 2 <= len(self.stages) <= MAX_STAGES or self.stages[0] != 1:
                yield f"stages: give 2 to {MAX_STAGES} stages, and start with one routing module, as in [1, 3]"
            if sum(self.stages) > n_items:
                yield f"stages: {sum(self.stages)} modules are more than the {n_items} items. Raise n_items"
            if self.booklets > 1:
                yield "stages: booklets is set too. Give only one of them"
        if self.testlets > n_items // 2:
            yield f"testlets: {n_items} items make at most {n_items // 2} testlets of two. Lower it"
        if self.testlet_sd and "testlet_sd" in self.model_fields_set and "testlets" not in self.model_fields_set:
            yield "testlet_sd: the test has no testlets by default. Add their number, as in testlets: 5"
        if not self.testlets or not self.testlet_sd:
            self._clear("testlets", "testlet_sd")

    def _resolve_missing(self) -> Iterator[str]:
        yield from self._length_problems(["missing_share"], self.n_groups or 0, "group")
        shares = self.missing_share if isinstance(self.missing_share, list) else [self.missing_share]
        if self._changed("missing") and "missing_share" not in self.model_fields_set:
            yield "missing: no answer is missing by default. Add a share, as in missing_share: 0.1"
        if not any(shares):
            self._clear("missing", "missing_share")
        if self.missing != "random" and max(shares) > 0.5:
            yield f"missing_share: {self.missing} takes a share of at most 0.5. Lower it"
        if self.missing == "not_reached" and (self.booklets > 1 or self.stages):
            yield "missing: not_reached needs one form for all. Use random or low_ability with booklets and stages"
