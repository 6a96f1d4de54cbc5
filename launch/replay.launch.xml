<?xml version="1.0"?>
<!-- Plays a bag through the live nodes. `visinertial locate BAG` does it faster, without ROS. -->
<launch>
  <arg name="bag" description="The bag's folder."/>
  <arg name="rate" default="1.0" description="How fast it is played."/>
  <arg name="loop" default="false" description="Start again at its end."/>

  <include file="$(find-pkg-share visinertial_ros)/launch/robot.launch.xml">
    <arg name="bridge" value="false"/>
    <arg name="use_sim_time" value="true"/>
  </include>
  <!-- The delay is for the localizer to load its networks. -->
  <executable unless="$(var loop)" cmd="ros2 bag play $(var bag) --rate $(var rate) --delay 8 --clock 100" output="screen"/>
  <executable if="$(var loop)" cmd="ros2 bag play $(var bag) --rate $(var rate) --delay 8 --clock 100 --loop" output="screen"/>
</launch>
