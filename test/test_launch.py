"""Launch and config files name what exists. `launch` itself is not in the pip wheels."""

import re
from dataclasses import asdict
from importlib.metadata import distribution
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from visinertial_ros.cli.main import main
from visinertial_ros.ros.localizer_node import LocalizerNodeSettings
from visinertial_ros.ros.person_follower import FollowerSettings

ROOT = Path(__file__).parents[1]
LAUNCH_FILES = sorted((ROOT / "launch").iterdir())
SHARED_FILE = re.compile(r"\$\(find-pkg-share visinertial_ros\)/([\w./]+)")
EXECUTABLES = {entry.name for entry in distribution("visinertial_ros").entry_points}
NODE_SOURCE = "".join(path.read_text() for path in (ROOT / "visinertial_ros/ros").glob("*.py"))


def arguments_of(path):
    """Its own, and those of the files that it includes."""
    root = ElementTree.parse(path).getroot()
    declared = {arg.get("name"): arg.get("default") for arg in root.findall("arg")}
    for include in root.findall("include"):
        included = arguments_of(ROOT / SHARED_FILE.fullmatch(include.get("file"))[1])
        assert {arg.get("name") for arg in include} <= included.keys()
        declared |= included
    return declared


@pytest.mark.parametrize("path", LAUNCH_FILES, ids=lambda path: path.name)
def test_a_launch_file_names_real_things(path):
    text, arguments = path.read_text(), arguments_of(path)
    assert all((ROOT / name).is_file() for name in SHARED_FILE.findall(text))
    assert set(re.findall(r"\$\(var (\w+)\)", text)) <= arguments.keys()
    for node in ElementTree.parse(path).iterfind("node[@pkg='visinertial_ros']"):
        assert node.get("exec") in EXECUTABLES and node.get("output") == "screen"
        if node.get("exec") == "visinertial":
            command, option, _ = node.get("args").split(maxsplit=2)
            assert option in [name for p in main.commands[command].params for name in p.opts]
        for parameter in node.findall("param"):
            if file := parameter.get("from"):
                default = arguments[file.removeprefix("$(var ").rstrip(")")]
                config = yaml.safe_load((ROOT / SHARED_FILE.fullmatch(default)[1]).read_text())
                assert list(config) == [f"/**/{node.get('exec')}"]
            else:
                assert parameter.get("name") == "use_sim_time"
        assert all(f'"{remap.get("from")}"' in NODE_SOURCE for remap in node.findall("remap"))


@pytest.mark.parametrize(
    ("node", "settings"),
    [("person_localizer", LocalizerNodeSettings), ("person_follower", FollowerSettings)],
)
def test_the_config_lists_every_parameter_at_its_default(node, settings):
    listed = yaml.safe_load((ROOT / f"config/{node}.yaml").read_text())[f"/**/{node}"]
    defaults = {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(settings()).items()}
    assert listed["ros__parameters"] == {"autostart": True, **defaults}


def test_rviz_shows_topics_that_are_published():
    displays = yaml.safe_load((ROOT / "config/visinertial.rviz").read_text())
    topics = [
        d["Topic"]["Value"] for d in displays["Visualization Manager"]["Displays"] if "Topic" in d
    ]
    assert len(topics) == 3
    assert all(f'{topic.removeprefix("/person/").lstrip("/")}"' in NODE_SOURCE for topic in topics)
