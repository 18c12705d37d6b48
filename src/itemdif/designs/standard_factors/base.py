"""What the sections of the standard design's factors share."""

from collections.abc import Iterable, Iterator

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def _clear(self, *names: str) -> None:
        for name in names:
            setattr(self, name, type(self).model_fields[name].default)

    def _changed(self, *names: str) -> list[str]:
        """Those of the factors that are not at their defaults."""
        return [name for name in names if getattr(self, name) != type(self).model_fields[name].default]

    def _list_lengths(self, names: Iterable[str]) -> dict[str, int]:
        return {name: len(getattr(self, name)) for name in names if isinstance(getattr(self, name), list)}

    def _length_problems(self, names: Iterable[str], count: int, unit: str) -> Iterator[str]:
        for name, length in self._list_lengths(names).items():
            if length != count:
                yield f"{name}: the list has {length} values for {count} {unit}s. Give one for each, or a single value"
