"""A bag, played through the localizer as the live node would have received it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

from visinertial_ros.errors import InputError
from visinertial_ros.inertial.samples import ImuSamples
from visinertial_ros.localizer import Localization, Localizer
from visinertial_ros.matching.epoch import TRUSTED_S
from visinertial_ros.matching.match import State
from visinertial_ros.offline.phone_logs import CALENDAR_TIME_S, PhoneLogs
from visinertial_ros.offline.replay import FRAMES_EXPECTED, Heard, Inputs, Step
from visinertial_ros.offline.video_replay import STARTED_BY_HAND_S
from visinertial_ros.recordings.ahead import with_coming
from visinertial_ros.recordings.bag import TF, Bag, Calibration, Depth, Entry
from visinertial_ros.vision.frame import Frame

TF_TOPICS = ("/tf", "/tf_static")
JUMP_S = 1.0  # stamps that outrun the recorder's clock by more have jumped
LEAST_STEP_S = 1e-3
MAX_KEPT_SAMPLES = 20_000  # for the next step, while the camera is silent


class Elapsed:
    """Seconds from the first frame: by stamps, and by the recorder's clock where they jump."""

    def __init__(self) -> None:
        self.t, self.jumped = 0.0, True
        self._stamp_s = self._received_s = math.nan

    def advance(self, stamp_s: float, received_s: float) -> None:
        step_s, waited_s = stamp_s - self._stamp_s, received_s - self._received_s
        self.jumped = not 0 < step_s <= max(waited_s, 0) + JUMP_S
        if not math.isnan(step_s):
            self.t += max(waited_s, LEAST_STEP_S) if self.jumped else step_s
        self._stamp_s, self._received_s = stamp_s, received_s


class BagReplay:
    """A `Replay`. A bag's own Imu topic is left alone if logs are given: it is the robot's."""

    def __init__(self, inputs: Inputs) -> None:
        if inputs.offset_s is not None and not inputs.imus:
            raise InputError("--offset is for --imu files. For a topic, raise --max-offset-s.")
        self._inputs = inputs
        self._logs = PhoneLogs(inputs.imus, inputs.offset_s, STARTED_BY_HAND_S)
        self._bag = bag = Bag(inputs.recording)
        try:
            self._camera = bag.camera_topic(inputs.image_topic)
            wanted = inputs.imu_topics or ([] if inputs.imus else [None])
            self._names = {topic: _phone_name(topic) for topic in map(bag.imu_topic, wanted)}
            self.phones = [*self._logs.offsets_s, *self._names.values()]
            if len(set(self.phones)) < len(inputs.imus) + len(wanted):
                raise InputError(f"Two phones have the same name, of {', '.join(self.phones)}.")
        except InputError:
            bag.close()
            raise
        self.frame_count = bag.topics[self._camera].count
        self._rows: dict[str, list[np.ndarray]] = defaultdict(list)
        self._offsets_s = dict.fromkeys(self._names.values(), 0.0)

    def close(self) -> None:
        self._bag.close()

    def play(self, localizer: Localizer) -> Iterator[Step]:
        self._logs.start(localizer)
        for name in self._names.values():
            localizer.add_phone(name)
        elapsed, doubts = Elapsed(), _Doubts(list(self._names.values()))
        frames = zip(count(), self._frames(localizer), self._inputs.detections_by_frame())
        for index, (frame, entry), detections in frames:
            if index == 0:
                dates_s = (t for t in (frame.t, entry.received_s) if t > CALENDAR_TIME_S)
                self._logs.align(self._bag.duration_s, next(dates_s, None))
            localization = localizer.add_frame(
                frame, detections, arrival_s=entry.received_s, frame_id=entry.frame_id
            )
            if localization is None:
                continue
            elapsed.advance(localization.t, entry.received_s)
            if elapsed.jumped:
                self._logs.start(localizer, elapsed.t, localization.t - elapsed.t)
            heard = self._logs.feed(localizer, elapsed.t) + self._heard(localization.t)
            doubts.add(localizer, localization)
            offsets_s = self._logs.offsets_s | self._offsets_s
            yield Step(index, elapsed.t, frame, localization, heard, offsets_s)
        if problem := doubts.problem:
            raise InputError(f"{self._inputs.recording}: {problem}.")

    def _frames(self, localizer: Localizer) -> Iterator[tuple[Frame, Entry]]:
        """Everything else goes to the localizer on the way."""
        topics = [self._camera, *self._names]
        topics += filter(None, [self._bag.camera_info_topic(self._camera)])
        topics += [topic for topic in self._bag.topics_of(TF) if topic in TF_TOPICS]
        batches = self._bag.batches(topics, depth_topic=self._inputs.depth_topic)
        for batch, coming in with_coming(batches, FRAMES_EXPECTED):
            last_values = (entries[-1].value for entries in coming if entries)
            localizer.expect(value for value in last_values if isinstance(value, Frame))
            for entry in batch:
                if isinstance(entry.value, Frame):
                    yield entry.value, entry
                else:
                    self._pass_on(localizer, entry)

    def _pass_on(self, localizer: Localizer, entry: Entry) -> None:
        match entry.value:
            case ImuSamples():
                self._hear(localizer, self._names[entry.topic], entry.value, entry)
            case Calibration():
                localizer.calibrate(entry.value)
            case Depth():
                localizer.add_depth(entry.value.t, entry.value.metres, frame_id=entry.frame_id)
            case list():
                for transform in entry.value:
                    localizer.add_transform(transform)

    def _hear(self, localizer: Localizer, name: str, samples: ImuSamples, entry: Entry) -> None:
        localizer.add_imu(name, samples, arrival_s=entry.received_s, device=entry.frame_id)
        rows = samples.rows
        if localizer.phones[name].feed.clock.stuck:
            rows[:, 0] = entry.received_s
        if len(self._rows[name]) < MAX_KEPT_SAMPLES:
            self._rows[name].append(rows)

    def _heard(self, frame_t: float) -> Heard:
        heard = [(name, ImuSamples.from_rows(np.vstack(rows))) for name, rows in self._rows.items()]
        self._rows.clear()
        for name, samples in heard:
            lead_s = float(samples.t[-1]) - frame_t
            self._offsets_s[name] = lead_s if abs(lead_s) > TRUSTED_S else 0.0
        return heard


class _Doubts:
    """A live node waits for usable samples. A bag that ends without them was bad input."""

    def __init__(self, phones: list[str]) -> None:
        self._frames = 0
        self._unheard = set(phones)
        self._refusals: dict[str, Counter[str]] = {phone: Counter() for phone in phones}

    def add(self, localizer: Localizer, localization: Localization) -> None:
        self._frames += 1
        for phone, refusals in self._refusals.items():
            if localization.matches[phone].state is not State.NO_IMU:
                self._unheard.discard(phone)
            elif problem := localizer.phones[phone].feed.problem:
                refusals[problem] += 1

    @property
    def problem(self) -> str | None:
        for phone, refusals in self._refusals.items():
            if refusals.total() > self._frames / 2:
                return f"for {phone}, {refusals.most_common(1)[0][0]}"
            if phone in self._unheard:
                return f"the samples of {phone} do not overlap the images in time"
        return None


def _phone_name(topic: str) -> str:
    """/anna/imu is anna, as on the robot."""
    return topic.strip("/").removesuffix("/imu")
