"""Turns pydantic's errors into lines that name the key and say how to mend it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from itemdif.errors import ConfigError, InputError, hint

Settings = TypeVar("Settings", bound=BaseModel)


class Problems(list[str]):
    """All that is wrong with a file, so that the user sees it at once."""

    @contextmanager
    def at(self, key: str) -> Iterator[None]:
        """Note an InputError under `key`, and go on after the block."""
        try:
            yield
        except InputError as error:
            self.append(f"{key}: {error}")

    def refuse(self, source: str, most_shown: int) -> None:
        if not self:
            return
        lines = str(ConfigError.listing(source, list(dict.fromkeys(self)))).splitlines()
        if len(lines) > most_shown + 1:
            lines[most_shown + 1 :] = ["  ..."]
        raise ConfigError("\n".join(lines))


def checked(given: object, model: type[Settings], source: str) -> Settings:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise ConfigError.listing(source, list(problems_of(error, model))) from None


def problems_of(error: ValidationError, model: type[BaseModel]) -> Iterator[str]:
    """One line for each problem, which starts with its key."""
    lines: dict[str, list[str]] = {}
    for problem in error.errors():
        key, keys_beside = _locate(problem["loc"], model)
        messages = lines.setdefault(key, [])
        if problem["type"] == "extra_forbidden":
            messages.append(f"unknown key. {hint(problem['loc'][-1], keys_beside)}")
        elif problem["type"] == "missing":
            messages.append("it is missing. Add it.")
        elif problem["type"] == "value_error":
            messages += [_sentence(line) for line in str(problem["ctx"]["error"]).splitlines() if line]
        else:
            expected = problem["msg"].replace("Input", "it", 1).replace("dictionary", "mapping").split(" or instance")
            messages.append(f"{expected[0]} (found {_short(problem['input'])}).")
    for key, messages in lines.items():
        yield from (f"{key}: {message}" if key else message for message in dict.fromkeys(messages))


def _sentence(line: str) -> str:
    return line if line.endswith((".", "?")) else f"{line}."


def _short(value: Any) -> str:
    text = "nothing" if value is None else repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def _locate(location: tuple[int | str, ...], model: type[BaseModel]) -> tuple[str, list[str]]:
    """The key as a user would write it, and the keys of the section that holds it."""
    key, section = "", model
    for at, part in enumerate(location):
        if isinstance(part, int):
            key += f"[row {part + 1}]"
        # Pydantic names the members of a union that it tried, as if they were keys.
        elif not (at and ("[" in part or part in ("float", "int", "str", "constrained-int", "constrained-float"))):
            key += f".{part}" if key else part
            if part in section.model_fields and at < len(location) - 1:
                section = next(models_in(section.model_fields[part].annotation), section)
    return key, list(section.model_fields)


def models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    """The pydantic models that a type mentions."""
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from models_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
