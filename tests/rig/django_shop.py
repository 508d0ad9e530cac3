"""A Django project with django-celery-beat, in one module. Its task records each call in SEEN.

It runs in the Python of `beat_stores`. DATABASE is PostgreSQL's URL, and BROKER is Redis's.
"""

import json
import os
from urllib.parse import urlsplit

import django
from celery import Celery
from django.conf import settings

_url = urlsplit(os.environ["DATABASE"])
settings.configure(
    INSTALLED_APPS=["django_celery_beat"],
    USE_TZ=True,
    TIME_ZONE="UTC",
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.postgresql",
            "NAME": _url.path[1:],
            "USER": _url.username,
            "PASSWORD": _url.password,
            "HOST": _url.hostname,
            "PORT": _url.port,
            "CONN_MAX_AGE": None,
        }
    },
)
django.setup()

app = Celery(broker=os.environ["BROKER"])
app.conf.update(timezone="UTC", result_expires=None, redbeat_redis_url=os.environ["BROKER"])


@app.task(name="shop.tasks.send_digest", bind=True)
def send_digest(self, *args, **kwargs):
    tick = (self.request.headers or {}).get("tick")
    with open(os.environ["SEEN"], "a") as file:
        file.write(json.dumps({"args": args, "kwargs": kwargs, "tick": tick}) + "\n")
