"""Settings are declared once, as dataclass fields; options and ROS parameters derive from them."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from visinertial_ros.errors import InputError

T = TypeVar("T", bool, int, float, str, tuple[str, ...])


def setting(
    default: T,
    description: str,
    *,
    within: tuple[T, T] | None = None,
    choices: tuple[T, ...] | None = None,
) -> T:
    """A field of a `Settings` subclass, with its help text and its allowed values."""
    metadata = {"description": description, "within": within, "choices": choices}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Base of every group of settings: refuses values that `setting` does not allow."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            value: Any = getattr(self, declared.name)
            within, choices = declared.metadata["within"], declared.metadata["choices"]
            if within and not within[0] <= value <= within[1]:
                raise InputError(
                    f"{declared.name} is {value}; it must be from {within[0]} to {within[1]}."
                )
            if choices and value not in choices:
                raise InputError(f"{declared.name} is {value!r}; it must be one of {choices}.")
