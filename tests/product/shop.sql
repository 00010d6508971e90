create schema raw;

create table raw.accounts as
select id as account_id, (array['basic', 'plus'])[1 + id % 2] as tier, timestamp '2025-12-01' as changed_at
from generate_series(1, 40) as id;

create table raw.payments (
    payment_id bigint, account_id int, paid_at timestamp, amount numeric(10, 2),
    loaded_at timestamp, updated_at timestamp
);

-- A payment every two minutes. It lands a minute later, unless `at` says when.
create procedure land(since timestamp, until timestamp, at timestamp default null) language sql as $$
    insert into raw.payments
    select extract(epoch from t)::bigint / 120, 1 + abs(hashtext(t || 'who')) % 40, t,
        40 + abs(hashtext(t || 'much')) % 2000 / 100.0, coalesce(at, t + interval '1 minute')
    from generate_series(since, until - interval '2 minutes', interval '2 minutes') as t
$$;

-- A quarter of one day's payments are held back until `release`.
create table held (like raw.payments);
create procedure hold(day date) language sql as $$
    with gone as (delete from raw.payments where paid_at::date = day and account_id <= 10 and paid_at > day + time '03:00' returning *)
    insert into held select * from gone
$$;
create procedure release(at timestamp) language sql as $$
    insert into raw.payments select payment_id, account_id, paid_at, amount, at from held
$$;

create procedure repeat(since timestamp, until timestamp, at timestamp) language sql as $$
    insert into raw.payments select distinct payment_id, account_id, paid_at, amount, at
    from raw.payments where paid_at >= since and paid_at < until
$$;

call land('2026-02-09', '2026-03-16 02:00');
