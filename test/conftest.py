import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    beside = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("VISINERTIAL_DATA", beside))
    if not folder.is_dir():
        pytest.skip("needs the public recordings: set VISINERTIAL_DATA")
    return folder


@pytest.fixture(scope="session")
def detector_weights():
    if "VISINERTIAL_DETECTOR" not in os.environ:
        pytest.skip("needs YOLO weights: set VISINERTIAL_DETECTOR")
    return Path(os.environ["VISINERTIAL_DETECTOR"])
