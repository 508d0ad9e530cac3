"""What is wrong with an object, why, and what puts it right. `status`, `list` and the page all ask here.

Objects are read as JSON, because loading 10,000 typed statuses would take seconds. Reasons and messages are
passed on as status gives them, so a reason that a later release adds is shown too.
"""
