"""A scene that is drawn beforehand, so that playing it costs what a USB camera's driver does."""

from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from visinertial_ros.simulation.recording import frame_times, make_scene
from visinertial_ros.simulation.rendering import render
from visinertial_ros.simulation.scene import Scene
from visinertial_ros.simulation.settings import SceneSettings
from visinertial_ros.simulation.signals import Rng

SCENES_TRIED = 12


class Film:
    """Of a few scenes, the one that shows most of its people, and above all of the first.

    Attributes:
        jpegs: One for each of `times_s`.
    """

    def __init__(self, settings: SceneSettings, rng: Rng) -> None:
        def shown(scene: Scene) -> float:
            seconds = np.arange(0, settings.seconds)
            in_sight = np.mean([scene.truth(t)[0].scores for t in seconds], axis=0)
            return float(2 * in_sight[0] + in_sight.mean())

        self.scene = max((make_scene(settings, rng) for _ in range(SCENES_TRIED)), key=shown)
        self.times_s = frame_times(settings)
        images = render(self.scene, self.times_s, rng)
        drawing = tqdm(images, "drawing", len(self.times_s), unit="frame", disable=None)
        self.jpegs = [cv2.imencode(".jpg", image)[1] for image in drawing]

    def image(self, index: int) -> Any:
        return cv2.imdecode(self.jpegs[index], cv2.IMREAD_COLOR)

    def imu_rows(self, index: int) -> np.ndarray:
        """(N, 7) what the first actor's phone measured since the frame before."""
        imu, since_s = self.scene.actors[0].imu, self.times_s[index - 1] if index else -1
        return imu[(imu.t > since_s) & (imu.t <= self.times_s[index])].rows
