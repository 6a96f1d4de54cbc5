"""The `visinertial` command: one module per subcommand."""
