"""A person_localizer with TF, depth, the robot's own detector, two phones and simulated time."""

from array import array

import localizer_scenes as scenes
import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from localizer_robot import Robot, position_of
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from ros_harness import open_probe
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from visinertial_ros.ros.messages import seconds_of, stamp_of
from visinertial_ros.simulation.live import transforms

REASON = "needs tf2_msgs and vision_msgs: run .ci/build-messages and source its setup.sh"
tf2_msgs = pytest.importorskip("tf2_msgs.msg", reason=REASON)
vision_msgs = pytest.importorskip("vision_msgs.msg", reason=REASON)

PARAMETERS = {"outside_detections": True, "use_sim_time": True, "phones": "[ann, bob]"}
REMAPS = ["-r", "image:=camera/image_raw", "-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
REMAPS += ["-r", "/clock:=clock"]


def detections_message(boxes, header):
    """The people, and a chair."""
    message = vision_msgs.Detection2DArray(header=header)
    for box, name in [*((box, "person") for box in boxes.tolist()), ([5.0, 5.0, 45.0, 95.0], "56")]:
        found, result = vision_msgs.Detection2D(), vision_msgs.ObjectHypothesisWithPose()
        centre, (x1, y1, x2, y2) = found.bbox.center.position, box
        centre.x, centre.y = (x1 + x2) / 2, (y1 + y2) / 2
        found.bbox.size_x, found.bbox.size_y = x2 - x1, y2 - y1
        result.hypothesis.class_id, result.hypothesis.score = name, 0.9
        found.results.append(result)
        message.detections.append(found)
    return message


def depth_message(index, header):
    """Half the camera's resolution, with each body as a slab 14 cm in front of its middle."""
    truth, pelvises_m = scenes.scene().truth(scenes.TIMES_S[index])
    millimetres = np.zeros((144, 256), "<u2")
    for (x1, y1, x2, y2), pelvis_m in zip((truth.boxes / 2).astype(int), pelvises_m, strict=True):
        millimetres[y1:y2, x1:x2] = 1000 * (pelvis_m[2] - 0.14)
    data = array("B", millimetres.tobytes())
    return Image(header=header, encoding="16UC1", height=144, width=256, step=512, data=data)


class Equipped(Robot):
    def __init__(self, probe, node):
        super().__init__(probe, node, ("ann", "bob"), "camera/image_raw", "ann/person")
        self.clock, self.tf = (
            probe.publisher(Clock, "clock"),
            probe.publisher(tf2_msgs.TFMessage, "tf"),
        )
        self.boxes = probe.publisher(vision_msgs.Detection2DArray, "detections")
        self.depth = probe.publisher(Image, "depth", 2)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        _, mount = transforms(scenes.scene().rig, 0.0, 0.0)
        probe.publisher(tf2_msgs.TFMessage, "tf_static", latched).publish(
            tf2_msgs.TFMessage(transforms=[mount])
        )

    def start_afresh(self):
        super().start_afresh()
        self.also, self.hidden, self.with_depth = self._send_the_rest, False, False

    def send_imu(self, index):
        self.clock.publish(Clock(clock=stamp_of(self.epoch_s + scenes.TIMES_S[index])))
        self.probe.spin(0.01)
        super().send_imu(index)

    def _send_the_rest(self, index, header):
        base, _ = transforms(scenes.scene().rig, 0.0, self.epoch_s + scenes.TIMES_S[index])
        base.transform.translation.x = 10.0
        self.tf.publish(tf2_msgs.TFMessage(transforms=[base]))
        boxes = scenes.detections(index).boxes
        self.boxes.publish(detections_message(boxes[: 0 if self.hidden else None], header))
        if self.with_depth:
            self.depth.publish(depth_message(index, header))

    def error_m(self, message, actor):
        """A pose in `odom`, where the robot stands 10 m along x."""
        assert message.header.frame_id == "odom"
        pose = getattr(message.pose, "pose", message.pose)
        true_m = scenes.scene().joints_at(seconds_of(message.header.stamp) - self.epoch_s)[actor, 0]
        return np.linalg.norm(position_of(pose) - true_m - [10, 0, 0])


@pytest.fixture(scope="module")
def running():
    with open_probe() as probe, probe.running("person_localizer", PARAMETERS, REMAPS) as node:
        complaint = probe.wait_for_diagnostic("nothing has come on /clock").message
        assert f"{probe.namespace}/detections: nothing publishes" in complaint
        yield Equipped(probe, node)
        assert node.interrupt() == 0


@pytest.fixture
def robot(running):
    running.start_afresh()
    return running


def test_two_carriers_are_placed_in_odom_by_depth_and_predicted_when_hidden(robot):
    probe, robot.with_depth = robot.probe, True
    bobs, anns = (
        probe.listen(PoseStamped, "bob/person/pose"),
        probe.listen(Odometry, "ann/person/odom"),
    )
    predicted = probe.listen(PoseWithCovarianceStamped, "ann/person/predicted")
    tracks = probe.listen(vision_msgs.Detection2DArray, "people/tracks")
    sent = probe.listen(tf2_msgs.TFMessage, "tf")
    assert all(robot.step(index) for index in range(240))
    probe.spin(0.3)
    assert np.median([robot.error_m(pose, 0) for pose in robot.poses]) < 0.2
    assert np.median([robot.error_m(pose, 1) for pose in bobs]) < 0.2
    assert anns[-1].pose.covariance[0] < 0.1**2  # along the line of sight: only depth gives this
    assert np.median([each.twist.twist.linear.x for each in anns]) == pytest.approx(0.75, abs=0.25)

    frames = [each for message in sent for each in message.transforms]
    frame = next(f for f in frames[::-1] if f.child_frame_id == "ann_person")
    twin = next(pose for pose in robot.poses if pose.header == frame.header)
    assert frame.transform.translation.x == twin.pose.position.x
    assert len(tracks[-1].detections) == 2
    claims = [max(t.results, key=lambda r: r.hypothesis.score) for t in tracks[-1].detections]
    assert {claim.hypothesis.class_id for claim in claims} == {"ann", "bob"}

    robot.hidden = True
    predicted.clear()
    assert all(robot.step(index) for index in range(240, 285))
    probe.spin(0.3)
    assert seconds_of(robot.poses[-1].header.stamp) < seconds_of(predicted[0].header.stamp)
    assert predicted[-1].pose.covariance[0] > predicted[0].pose.covariance[0]
    assert robot.error_m(predicted[-1], 0) < 1.5


def test_zero_stamps_are_replaced_by_simulated_time(robot):
    robot.camera_stamp = robot.phone_stamp = lambda t: 0.0
    for index in range(5):  # the first repeats are taken for duplicates
        robot.step(index, patience_s=0.3)
    pose = robot.play_until_pose(5)
    assert robot.error_m(pose, 0) < 1.0
    robot.probe.wait_for_diagnostic("Image stamps are zero or stuck")
