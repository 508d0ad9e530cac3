"""Messages to a broker, which may keep a mark of them and may have a result."""
