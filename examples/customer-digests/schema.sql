-- The application's own table. Basalt keeps no copy of it.
create table accounts (
  id                bigint generated always as identity primary key,
  time_zone         text not null,
  digest_on         boolean not null default true,
  digest_cron       text,  -- NULL means the Schedule's 08:00
  digest_changed_at timestamptz not null default now()
);

-- With this index, Basalt finds what is due without reading the whole table.
create index on accounts (((coalesce(digest_cron, '') || '|' || coalesce(time_zone, '')) collate "C"))
  where digest_on;

create role scheduler login;
grant select (id, time_zone, digest_on, digest_cron, digest_changed_at) on accounts to scheduler;

-- A thousand customers. Every hundredth wants a digest each minute, so there is something to see.
insert into accounts (time_zone, digest_cron)
  select (array['Asia/Tokyo', 'Europe/Berlin', 'America/New_York'])[1 + n % 3],
    case when n % 100 = 0 then '* * * * *' when n % 10 = 0 then '30 17 * * fri' end
  from generate_series(1, 1000) n;
