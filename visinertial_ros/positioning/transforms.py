"""The robot's tree of frames, as /tf and /tf_static give it."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

KEPT_S, KEPT_TRANSFORMS = 5.0, 5000
MAX_FRAMES = 1000
EXTRAPOLATED_S = 0.1  # odometry often arrives just after the image that needs it
STALE_S = 0.5


@dataclass(frozen=True)
class Transform:
    """The pose of `child` in `parent` at `t`, which is None if it never changes."""

    parent: str
    child: str
    t: float | None
    translation_m: tuple[float, float, float]
    rotation_xyzw: tuple[float, float, float, float]


class TransformTree:
    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._histories: dict[str, deque[tuple[float, np.ndarray]]] = {}

    def __contains__(self, frame: str) -> bool:
        return frame in self._parents or frame in self._parents.values()

    def add(self, transform: Transform) -> None:
        parent, child = transform.parent.lstrip("/"), transform.child.lstrip("/")
        pose = np.array([*transform.translation_m, *transform.rotation_xyzw])
        full = child not in self._parents and len(self._parents) == MAX_FRAMES
        if full or not np.isfinite(pose).all() or np.linalg.norm(pose[3:]) < 0.5:
            return
        t = math.inf if transform.t is None else transform.t
        history = self._histories.setdefault(child, deque(maxlen=KEPT_TRANSFORMS))
        if history and self._parents[child] == parent and abs(t - history[-1][0]) < KEPT_S / 5:
            if t <= history[-1][0]:
                return
        else:  # static, moved in the tree, or the clock jumped
            history.clear()
        self._parents[child] = parent
        history.append((t, pose))
        while history[0][0] < t - KEPT_S:
            history.popleft()

    def lookup(self, target: str, source: str, t: float) -> np.ndarray | None:
        """(4, 4) from `source` to `target`; None unless they are connected around that time."""
        up, down = self._ancestry(source.lstrip("/")), self._ancestry(target.lstrip("/"))
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            return None
        ours, theirs = (self._chained(path[: path.index(common)], t) for path in (up, down))
        return None if ours is None or theirs is None else np.linalg.solve(theirs, ours)

    def _ancestry(self, frame: str) -> list[str]:
        path = [frame]
        while (parent := self._parents.get(path[-1])) is not None and parent not in path:
            path.append(parent)
        return path

    def _chained(self, frames: list[str], t: float) -> np.ndarray | None:
        matrix = np.eye(4)
        for frame in frames:
            pose = _pose_at(self._histories[frame], t)
            if pose is None:
                return None
            matrix[:3] = Rotation.from_quat(pose[3:]).as_matrix() @ matrix[:3]
            matrix[:3, 3] += pose[:3]
        return matrix


def _pose_at(history: deque[tuple[float, np.ndarray]], t: float) -> np.ndarray | None:
    """Translation and quaternion. Between close rotations a straight line is as good as an arc."""
    if history[-1][0] == math.inf:
        return history[-1][1]
    if not history[0][0] - STALE_S < t < history[-1][0] + STALE_S:
        return None
    if len(history) == 1 or t <= history[0][0]:
        return history[0][1]
    index = next(i for i in range(len(history) - 2, -1, -1) if history[i][0] <= t)
    (before_s, before), (after_s, after) = history[index], history[index + 1]
    if before[3:] @ after[3:] < 0:  # the same rotation has two quaternions
        after = after * [1, 1, 1, -1, -1, -1, -1]
    step_s = after_s - before_s
    # Two transforms that were stamped almost together say little about the speed.
    ahead_s = min(t - after_s, EXTRAPOLATED_S, 5 * step_s)
    return after + (after - before) * ahead_s / step_s
