"""Reading back from Redis what has become of messages. Each driver has one file of Lua, and `reader` runs it.

The scripts run in Redis so that a worker's error text and return value never reach the operator.
"""
