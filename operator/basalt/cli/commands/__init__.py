"""One module for each command. Each has a click `command`."""
