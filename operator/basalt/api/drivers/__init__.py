"""The drivers of a `queue` action. Each has a file here, and one of the same name in `actions/drivers`."""

from basalt.api.drivers import amqp, bullmq, celery, sqs, stream

DRIVERS = {
    each.name: each for each in (stream.Stream(), bullmq.BullMq(), celery.Celery(), amqp.Amqp(), sqs.Sqs())
}
