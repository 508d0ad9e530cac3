"""Where a Reconciler looks for stranded items."""
