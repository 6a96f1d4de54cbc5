<?xml version="1.0"?>
<!-- How far and where a phone has moved. No camera is needed. -->
<launch>
  <arg name="imu" default="phone/imu" description="The phone's topic."/>
  <arg name="bridge" default="true" description="Start phone_bridge. False if something else publishes the phone."/>
  <arg name="bridge_params" default="$(find-pkg-share visinertial_ros)/config/phone_bridge.yaml" description="Parameter file."/>
  <arg name="odometry_params" default="$(find-pkg-share visinertial_ros)/config/pedestrian_odometry.yaml" description="Parameter file."/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock."/>

  <node if="$(var bridge)" pkg="visinertial_ros" exec="phone_bridge" output="screen">
    <param from="$(var bridge_params)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="phone/imu" to="$(var imu)"/>
  </node>
  <node pkg="visinertial_ros" exec="pedestrian_odometry" output="screen">
    <param from="$(var odometry_params)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="phone/imu" to="$(var imu)"/>
  </node>
</launch>
