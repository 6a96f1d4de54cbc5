"""`python -m visinertial_ros` is the `visinertial` command."""

from visinertial_ros.cli.main import main

if __name__ == "__main__":
    main(prog_name="visinertial")
