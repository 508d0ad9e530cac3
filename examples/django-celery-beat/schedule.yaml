# Serves one task's entries from django-celery-beat's own table. See docs/guides/django-celery-beat.md.
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: send-digest
spec:
  forEach:
    postgres:
      urlFrom: {name: shop, key: database-url}
      query: |
        select t.id, t.args, t.kwargs as payload, coalesce(c.timezone, 'UTC') as time_zone,
          -- Leave out what beat has sent, and what was due before the entry was saved.
          greatest(t.start_time, k.clocked_time,
            coalesce(t.last_run_at + make_interval(secs => coalesce(period.seconds, 0)), t.date_changed)) as since,
          -- An entry that cannot be served gets a word for a cron, so it is reported as a bad row.
          case
            when coalesce(nullif(t.queue, ''), 'celery') <> 'celery' then 'has-another-queue'
            when concat(t.exchange, t.routing_key, t.priority, t.expire_seconds, nullif(t.headers, '{}')) <> ''
              then 'has-options'
            when k.clocked_time < greatest(t.date_changed, t.start_time) then 'was-saved-after-its-time'
            when k.id is not null then to_char(
              greatest(k.clocked_time, t.date_changed + interval '1 min') at time zone 'UTC' + interval '59.999999 s',
              'MI HH24 DD MM *')
            when t.one_off then 'is-one-off'
            when i.id is not null then concat('@every ', period.seconds, 's')
            when c.id is not null then '@celery ' || translate(
              concat_ws(';', c.minute, c.hour, c.day_of_month, c.month_of_year, c.day_of_week), '; ', ' ')
            else 'is-solar'
          end as cron
        from django_celery_beat_periodictask t
          left join django_celery_beat_crontabschedule c on c.id = t.crontab_id
          left join django_celery_beat_clockedschedule k on k.id = t.clocked_id
          left join django_celery_beat_intervalschedule i on i.id = t.interval_id,
          lateral (select i.every::bigint * case i.period
            when 'days' then 86400 when 'hours' then 3600 when 'minutes' then 60 when 'seconds' then 1
          end as seconds) period
        where t.task = 'shop.tasks.send_digest' and t.enabled
          and (t.expires is null or t.expires > now())
          and (k.id is null or k.clocked_time > now() - interval '30 days')
  queue:
    driver: celery
    name: celery
    task: shop.tasks.send_digest
    urlFrom: {name: shop, key: broker-url}
