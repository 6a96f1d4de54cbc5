"""Files in and out: videos, bags, IMU logs, results."""
