"""Reads YAML as the author of a study file means it."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from itemdif.errors import ConfigError
from itemdif.study.config import FORMAT


class _Loader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys, which would silently drop a factor or a detector."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"the key {key.value} comes twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _number_or_name(loader: _Loader, node: yaml.ScalarNode) -> int | str:
    """YAML 1.1 reads the country code 040 as the octal number 32."""
    return node.value if node.value.startswith("0") and len(node.value) > 1 else loader.construct_yaml_int(node)


def _truth_or_name(loader: _Loader, node: yaml.ScalarNode) -> bool | str:
    """YAML 1.1 reads Norway's code as false. Pydantic still takes yes and no where it expects a truth value."""
    text: str = node.value
    return text.lower() == "true" if text.lower() in ("true", "false") else text


_Loader.add_constructor("tag:yaml.org,2002:int", _number_or_name)
_Loader.add_constructor("tag:yaml.org,2002:bool", _truth_or_name)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        given = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}," if error.problem_mark else ""
        raise ConfigError(
            f"{path.name}{line} is not valid YAML: {error.problem}. Check the keys, the brackets and the indentation."
        ) from None
    except yaml.YAMLError:
        raise ConfigError(f"{path.name} is not UTF-8 text. Save it as that.") from None
    if not isinstance(given, dict):
        raise ConfigError(f"{path.name} holds no keys. Start from a copy of the files that `itemdif init` makes.")
    if isinstance(version := given.get("format"), int) and version > FORMAT:
        raise ConfigError(f"{path.name} has format {version}, and this release reads up to {FORMAT}. Update itemdif.")
    return given
