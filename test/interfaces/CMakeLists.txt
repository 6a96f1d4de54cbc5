# Builds the interfaces of one folder beside this file. .ci/build-messages copies both together.
cmake_minimum_required(VERSION 3.16)
get_filename_component(package ${CMAKE_CURRENT_SOURCE_DIR} NAME)
project(${package})

file(WRITE ${PROJECT_SOURCE_DIR}/package.xml "<package format=\"3\">
  <name>${PROJECT_NAME}</name> <version>0.0.0</version> <description>For tests.</description>
  <maintainer email=\"maintainers@visinertial-ros.example\">visinertial_ros</maintainer>
  <license>AGPL-3.0-only</license> <depend>action_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>")

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES geometry_msgs std_msgs)
ament_package()
