<?xml version="1.0"?>
<!-- Plays a bag through the live nodes. `visinertial locate BAG` does it faster, without ROS. -->
<launch>
  <arg name="bag" description="The bag's folder."/>
  <arg name="play_args" default="" description="More for `ros2 bag play`, such as its loop or rate option."/>

  <include file="$(find-pkg-share visinertial_ros)/launch/robot.launch.xml">
    <arg name="bridge" value="false"/>
    <arg name="use_sim_time" value="true"/>
  </include>
  <!-- The delay is for the localizer to load its networks. -->
  <executable cmd="ros2 bag play '$(var bag)' --delay 8 --clock 100 $(var play_args)" output="screen"/>
</launch>
