"""Recordings of every kind, turned into level motion with whatever labels each can give."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d
from scipy.spatial.transform import Rotation

from visinertial_ros.inertial.attitude import AttitudeFilter
from visinertial_ros.odometry.features import RATE_HZ, horizontal
from visinertial_ros.recordings.datasets import Recording
from visinertial_ros.training.odometry.truth import (
    heading_offset_rad,
    is_resting,
    tracked_position_m,
    true_path_m,
)

_SECOND = round(RATE_HZ)
_MAX_SPEED_MPS = 4.0  # faster than anyone ran: the tracker jumped
_STILL_MPS, _WALKING_MPS = 0.06, 0.2  # between them, a shuffle is left to the network
_STEPPING_MPS2 = 0.6  # RMS of a slow walker's bob in the hand
_MIN_LEG_S, _MIN_STRAIGHTNESS = 5.0, 0.9  # waypoints are good to a metre or so


@dataclass(frozen=True)
class Example:
    """Samples at `RATE_HZ`. A label is NaN where it is not known.

    Attributes:
        level: (N, 6) acceleration and turn rate in level axes.
        speed_mps: (N,)
        direction: (N,) of travel in the same axes, as unit complex numbers.
        walking: (N,) 1 or 0.
    """

    level: np.ndarray
    speed_mps: np.ndarray
    direction: np.ndarray
    walking: np.ndarray


def example_of(walk: Recording, *, gyroscope: bool = True) -> Example:
    """The labelled motion of a recording, or what a phone without a gyroscope makes of it."""
    acc, gyro = walk.imu.acc, walk.imu.gyro
    attitude = AttitudeFilter(RATE_HZ).update(acc, gyro)
    speed_mps, direction, walking = _labels(walk, attitude)
    if not gyroscope:
        gyro, direction = np.zeros_like(gyro), direction * np.nan
        attitude = AttitudeFilter(RATE_HZ).update(acc, gyro)
    level = np.hstack([attitude.apply(acc), attitude.apply(gyro)])
    return Example(level, speed_mps, direction, walking)


def not_walking(level: np.ndarray) -> Example:
    zeros = np.zeros(len(level))
    return Example(level, zeros, zeros + 1 + 0j, zeros)


def _labels(walk: Recording, attitude: Rotation) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    unknown = np.full(len(walk.imu), np.nan)
    if is_resting(walk) or walk.row["placement"] == "hand-moved":
        zeros = np.zeros_like(unknown)
        return zeros, zeros + 1 + 0j, zeros
    if "pos" in walk.arrays:
        speed_mps, direction = _tracked_motion(walk, attitude)
    elif "waypoints" in walk.arrays:
        speed_mps, direction = _surveyed_motion(walk, attitude)
    else:
        return unknown, unknown + 0j, np.where(_is_stepping(walk), 1.0, np.nan)
    walking = np.select([speed_mps < _STILL_MPS, speed_mps > _WALKING_MPS], [0.0, 1.0], np.nan)
    return speed_mps, direction, walking


def _tracked_motion(walk: Recording, attitude: Rotation) -> tuple[np.ndarray, np.ndarray]:
    velocity = np.gradient(horizontal(true_path_m(walk))) * RATE_HZ
    sound = tracked_position_m(walk)[1] & (abs(velocity) < _MAX_SPEED_MPS)
    speed_mps = np.where(minimum_filter1d(sound, _SECOND), abs(velocity), np.nan)
    return speed_mps, np.exp(1j * (np.angle(velocity) - heading_offset_rad(walk, attitude)))


def _surveyed_motion(walk: Recording, attitude: Rotation) -> tuple[np.ndarray, np.ndarray]:
    """The mean speed of each straight, unbroken leg. Surveyors point the phone ahead."""
    ahead = np.exp(1j * np.angle(uniform_filter1d(horizontal(attitude.apply([0, 1, 0])), _SECOND)))
    stepping = _is_stepping(walk)
    speed_mps = np.full(len(ahead), np.nan)
    waypoints = walk.arrays["waypoints"]
    for start, end in pairwise(waypoints):
        leg = (start[0] <= walk.imu.t) & (walk.imu.t < end[0])
        if leg.sum() < _MIN_LEG_S * RATE_HZ or stepping[leg].mean() < 0.95:
            continue
        if (straightness := abs(ahead[leg].mean())) > _MIN_STRAIGHTNESS:
            chord_m = np.linalg.norm(end[1:] - start[1:])
            speed_mps[leg] = chord_m / straightness / (end[0] - start[0])
    return speed_mps, ahead


def _is_stepping(walk: Recording) -> np.ndarray:
    size = np.linalg.norm(walk.imu.acc, axis=1)
    bob = size - uniform_filter1d(size, _SECOND)
    return uniform_filter1d(bob**2, _SECOND) > _STEPPING_MPS2**2
