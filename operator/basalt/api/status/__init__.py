"""Status: what people read, and what a new leader carries on from."""
