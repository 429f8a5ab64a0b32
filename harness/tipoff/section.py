"""What every table of a scenario file has in common."""

import difflib
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from tipoff_broker.folder import expanded
from tipoff_broker.terminal import printable


class Section(BaseModel):
    """A frozen table whose unknown keys are errors that suggest the nearest key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and cls.model_config["extra"] == "forbid":
            refuse_unknown_keys(given, list(cls.model_fields))
        return given


def refuse_unknown_keys(given: dict[Any, Any], known: list[str]) -> None:
    for key in given:
        if key not in known:
            raise ValueError(f"unknown key {key!r}; {suggest(str(key), known)}")


def suggest(word: str, choices: list[str]) -> str:
    nearest = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"


def _beside_scenario(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    path = (folder / expanded(path)).absolute()
    if not path.exists():
        raise ValueError(printable(f"no such file: {path}"))
    return path


File = Annotated[Path, AfterValidator(_beside_scenario)]
"""A file that exists. A relative path starts at the scenario's folder."""

Number = Annotated[float, Field(strict=True)]
"""Without `strict`, true would pass for 1."""
Share = Annotated[Number, Field(ge=0, le=1)]

WHOLE = BeforeValidator(
    lambda given: int(given) if isinstance(given, float) and given.is_integer() else given
)
"""Lets 1e6 pass for a strict integer."""

Id = Annotated[str, BeforeValidator(lambda given: str(given) if type(given) is int else given)]
"""A user's id. `7` and `"7"` are one user."""
