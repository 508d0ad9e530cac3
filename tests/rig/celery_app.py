"""An ordinary Celery application. See workers.py."""

import json
import os
import time

from celery import Celery

app = Celery(
    backend=os.environ["BACKEND"] or None,
    broker=os.environ["BROKER"],
    broker_transport_options=json.loads(os.environ["TRANSPORT_OPTIONS"]),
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


@app.task(name="work", bind=True, ignore_result=True)
def work(self, error=None, seconds=0):
    with open(os.environ["SEEN"], "a") as file:
        file.write(json.dumps({"id": self.request.id}) + "\n")
    time.sleep(seconds)
    if error:
        raise KeyError(error)
