"""Find the person who carries a phone, from its IMU and a robot's camera."""
