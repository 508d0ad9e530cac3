"""Which slots an object has, and which of them are due."""
