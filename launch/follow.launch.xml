<?xml version="1.0"?>
<!-- Everything, and the robot's running Nav2 follows the person. It stops when they are lost. -->
<launch>
  <arg name="follower_params" default="$(find-pkg-share visinertial_ros)/config/person_follower.yaml" description="Parameter file."/>

  <include file="$(find-pkg-share visinertial_ros)/launch/robot.launch.xml"/>
  <node pkg="visinertial_ros" exec="person_follower" output="screen">
    <param from="$(var follower_params)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
