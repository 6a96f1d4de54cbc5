<?xml version="1.0"?>
<!-- person_localizer alone: something else publishes phone/imu. -->
<launch>
  <arg name="image" default="image" description="The camera's topic. Its /compressed twin and the camera_info beside it are found too."/>
  <arg name="depth" default="depth" description="A depth topic that is aligned with the camera, if there is one."/>
  <arg name="imu" default="phone/imu" description="The phone's topic."/>
  <arg name="detections" default="detections" description="The robot's own detections, used with outside_detections."/>
  <arg name="localizer_params" default="$(find-pkg-share visinertial_ros)/config/person_localizer.yaml" description="Parameter file."/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock."/>
  <arg name="rviz" default="false" description="Also start RViz."/>

  <node pkg="visinertial_ros" exec="person_localizer" output="screen">
    <param from="$(var localizer_params)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="image" to="$(var image)"/>
    <remap from="depth" to="$(var depth)"/>
    <remap from="phone/imu" to="$(var imu)"/>
    <remap from="detections" to="$(var detections)"/>
  </node>
  <node if="$(var rviz)" pkg="rviz2" exec="rviz2" args="-d $(find-pkg-share visinertial_ros)/config/visinertial.rviz">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
