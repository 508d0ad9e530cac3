"""The one engine behind a Reconciler and forEach: read a page, launch its items, note how far it got."""
