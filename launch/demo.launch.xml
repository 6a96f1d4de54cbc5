<?xml version="1.0"?>
<!-- No hardware: a simulated camera and phone feed the live nodes. Add rviz:=true to watch. -->
<launch>
  <arg name="seed" default="0" description="Another number gives another scene."/>

  <node pkg="visinertial_ros" exec="visinertial" args="publish --seed $(var seed)" output="screen"/>
  <include file="$(find-pkg-share visinertial_ros)/launch/robot.launch.xml">
    <arg name="bridge" value="false"/>
  </include>
</launch>
