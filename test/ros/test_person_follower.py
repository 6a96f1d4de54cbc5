"""person_follower against a stand-in for Nav2's action server."""

import pytest
from geometry_msgs.msg import Point, Pose, PoseStamped
from rclpy.action import ActionServer, CancelResponse
from ros_harness import open_probe
from std_msgs.msg import Header

nav2 = pytest.importorskip(
    "nav2_msgs.action", reason="needs nav2_msgs: run .ci/build-messages and source its setup.sh"
)

PERSON = PoseStamped(header=Header(frame_id="odom"), pose=Pose(position=Point(x=3.0)))


class Navigator:
    """Drives until it is cancelled or `give_up` is called."""

    def __init__(self, probe):
        self.goals, self.cancelled = [], []
        ActionServer(
            probe.node,
            nav2.NavigateToPose,
            "navigate_to_pose",
            self._end,
            handle_accepted_callback=self.goals.append,
            cancel_callback=self._cancel,
        )

    def _end(self, goal):
        goal.canceled() if goal.is_cancel_requested else goal.abort()
        return nav2.NavigateToPose.Result()

    def _cancel(self, goal):
        self.cancelled.append(goal)
        self.give_up()
        return CancelResponse.ACCEPT

    def give_up(self):
        self.goals[-1].execute()


def test_it_follows_stops_resumes_and_stops_on_ctrl_c():
    parameters = {"behavior_tree": "/follow.xml", "lost_after_s": 3.0}
    with open_probe() as probe, probe.running("person_follower", parameters) as node:
        probe.wait_for_diagnostic("start Nav2")
        navigator, updates = Navigator(probe), probe.listen(PoseStamped, "goal_update")
        person = probe.publisher(PoseStamped, "person/pose")
        probe.wait_for_diagnostic("nobody is locked")
        assert not navigator.goals

        def be_seen():
            person.publish(PERSON)

        probe.wait_for_diagnostic("Following", be_seen)
        (goal,) = navigator.goals
        assert (goal.request.pose.pose, goal.request.behavior_tree) == (PERSON.pose, "/follow.xml")
        assert updates[-1].pose == PERSON.pose and updates[-1].header.stamp.sec > 0
        assert not navigator.cancelled

        probe.wait_until(lambda: navigator.cancelled, "the stop")
        probe.wait_until(lambda: len(navigator.goals) == 2, "a second goal", be_seen)
        navigator.give_up()
        probe.wait_until(lambda: len(navigator.goals) == 3, "another try", be_seen)
        probe.wait_for_diagnostic("Following", be_seen)

        node.process.terminate()
        probe.wait_until(lambda: node.process.poll() is not None, "the exit", be_seen)
        assert node.process.returncode == 0
        assert navigator.cancelled[-1] is navigator.goals[2]
