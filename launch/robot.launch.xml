<?xml version="1.0"?>
<!-- Everything: the bridge, the localizer and the odometry. Takes the arguments of both files. -->
<launch>
  <include file="$(find-pkg-share visinertial_ros)/launch/localizer.launch.xml"/>
  <include file="$(find-pkg-share visinertial_ros)/launch/odometry.launch.xml"/>
</launch>
