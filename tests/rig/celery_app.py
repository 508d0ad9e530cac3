"""An ordinary Celery application. See workers.py."""

import json
import os

from celery import Celery

app = Celery(
    broker=os.environ["BROKER"], broker_transport_options=json.loads(os.environ["TRANSPORT_OPTIONS"])
)


@app.task(name="record", bind=True)
def record(self, *args, failures=0, **arguments):
    request = self.request
    call = {
        "id": request.id,
        "args": args,
        "arguments": arguments,
        "tick": request.headers["tick"],
        "retries": request.retries,
    }
    with open(os.environ["SEEN"], "a") as file:
        file.write(json.dumps(call) + "\n")
    if request.retries < failures:
        raise self.retry(countdown=0)
