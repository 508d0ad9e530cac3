"""Jobs: those of runs, and those of hooks and items."""
