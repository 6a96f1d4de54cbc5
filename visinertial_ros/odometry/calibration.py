"""How much further one person really goes than the network believes."""

import json
import math
from dataclasses import dataclass

from visinertial_ros.errors import InputError

MIN_WALK_M = 5.0  # on a shorter walk, the first and last step decide the scale
MIN_SCALE, MAX_SCALE = 0.5, 2.0
_FORMAT, _VERSION = "visinertial stride calibration", 1
_NEW_PERSON_SIGMA = 0.05  # three people held out of training had 0.035 RMS; strangers vary more
_WALK_TO_WALK_SIGMA = 0.02  # how much the scale of one of them varies between walks
_ENDS_SIGMA_M = 0.3  # half a step, for where a walk starts and stops


@dataclass(frozen=True)
class StrideCalibration:
    """A factor on distance, with its standard deviation. The default is for a stranger."""

    scale: float = 1.0
    sigma: float = _NEW_PERSON_SIGMA

    def __post_init__(self) -> None:
        if not (MIN_SCALE <= self.scale <= MAX_SCALE and 0 < self.sigma <= 1):
            raise InputError(
                f"A stride scale of {self.scale:.3g} ± {self.sigma:.2g} is not plausible; it must "
                f"be from {MIN_SCALE} to {MAX_SCALE}. Is the walk's length right, and in metres?"
            )

    @classmethod
    def from_walk(cls, *, estimated_m: float, true_m: float) -> "StrideCalibration":
        """From one walk: its uncalibrated distance and its known length."""
        if not estimated_m >= MIN_WALK_M:
            raise InputError(
                f"Only {estimated_m:.1f} m of walking was found, and calibration needs "
                f"{MIN_WALK_M:g} m or more; 50 m is good."
            )
        sigma = math.hypot(_WALK_TO_WALK_SIGMA, _ENDS_SIGMA_M / estimated_m)
        return cls(true_m / estimated_m, sigma)

    def refined(self, *, estimated_m: float, true_m: float, sigma_m: float) -> "StrideCalibration":
        """Weigh in another stretch, whose length `true_m` was measured to within `sigma_m`."""
        variance_m2 = (self.sigma * estimated_m) ** 2 + sigma_m**2 + _ENDS_SIGMA_M**2
        gain = self.sigma**2 * estimated_m / variance_m2
        scale = self.scale + gain * (true_m - self.scale * estimated_m)
        sigma = max(self.sigma * math.sqrt(1 - gain * estimated_m), _WALK_TO_WALK_SIGMA)
        return StrideCalibration(min(max(scale, MIN_SCALE), MAX_SCALE), sigma)

    def to_json(self) -> str:
        return json.dumps({"format": _FORMAT, "version": _VERSION, **vars(self)}, indent=2) + "\n"

    @classmethod
    def from_json(cls, content: bytes | str) -> "StrideCalibration":
        try:
            stored = json.loads(content)
            found = stored["format"], stored["version"]
            scale, sigma = float(stored["scale"]), float(stored["sigma"])
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(
                "The calibration file is not one that `visinertial calibrate` wrote "
                f"({type(error).__name__}: {error})."
            ) from error
        if found != (_FORMAT, _VERSION):
            raise InputError(
                f"The calibration file holds {found[0]!r}, version {found[1]}; "
                f"this needs {_FORMAT!r}, version {_VERSION}."
            )
        return cls(scale, sigma)
