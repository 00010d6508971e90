-- Every row that the demo's sources will ever send, with the moment at which it lands.
-- Each load sets the variables `healthy`, `faulty` and `latest` to the times of the three loads.

create temp macro chance(seed) as (hash(seed) % 100000) / 100000.0;
create temp macro weekday_weight(day) as [0.8, 1.0, 0.97, 0.98, 1.0, 1.08, 0.9][1 + dayofweek(day)];
set variable bad_day = cast(getvariable('faulty') - interval 2 hour as date) - 1;

-- The bad day has 32,480 orders, whichever weekday it is, so 3,118 copies add 9.6%.
create temp view first_deliveries as
with days as (
    select getvariable('bad_day') - cast(back as int) as day, back,
        cast(32480 * weekday_weight(day) / weekday_weight(getvariable('bad_day'))
            * case when back = 0 then 1 else 0.998 + 0.004 * chance(back) end as int) as orders
    from range(-2, 36) as ages(back)
), numbered as (
    select day, back, orders, unnest(range(orders)) as place from days
)
select (40 - back) * 100000 + place as order_id, place, day,
    day + to_microseconds(86400000000 * place // orders) as ordered_at
from numbered;

create temp view order_events as
with deliveries as (
    select order_id, ordered_at, ordered_at + interval 5 second as loaded_at from first_deliveries
    union all
    select order_id, ordered_at, day + interval '22 hours 35 minutes' from first_deliveries
    where day = getvariable('bad_day') and place >= 27000 and place < 27000 + 3118
)
select 'evt-' || order_id as event_id, order_id,
    cast(1 + 90000 * chance(order_id + 0.1) as int) as customer_id,
    ['web', 'web', 'app', 'marketplace'][1 + cast(hash(order_id + 0.2) % 4 as int)] as channel,
    ordered_at, cast(2000 + 7000 * chance(order_id) as int) as amount_cents, loaded_at
from deliveries;

-- For three hours, a quarter of the trips are booked first and get their van later.
create temp view trips as
with slots as (
    select slot, date_trunc('hour', getvariable('healthy')) - interval 28 day + to_seconds(slot * 6) as booked_at
    from range(36 * 14400) as slots(slot)
)
select 1000000 + slot as trip_id, 1 + cast(hash(slot) % 400 as int) as vehicle_id,
    cast(15 + 20 * chance(slot + 0.1) as int) as minutes, booked_at,
    booked_at >= getvariable('faulty') - interval 3 hour and booked_at < getvariable('faulty')
        and chance(slot + 0.2) < 0.25 as is_queued
from slots
where chance(slot + 0.3) < 0.9 + 0.08 * sin((hour(booked_at) - 8) * pi() / 12);

-- The Nordic files stop after the first load, and all arrive just before the last.
create temp view sale_lines as
with lines as (
    select store_id, line, cast(getvariable('healthy') as date) - cast(back as int) as sale_date,
        sale_date + interval 23 hour as due_at, concat_ws('-', store_id, sale_date, line) as sale_line_id
    from range(1, 61) as stores(store_id), range(-8, 50) as ages(back), range(60) as lines(line)
)
select sale_line_id, cast(store_id as int) as store_id, sale_date,
    cast(5 + 60 * chance(sale_line_id) as decimal(10, 2)) as net_sales,
    case when store_id <= 12 and due_at > getvariable('healthy') and due_at <= getvariable('faulty')
        then getvariable('latest') - interval 40 minute else due_at end as loaded_at
from lines
where chance(sale_line_id || 'sold') < 0.8 * weekday_weight(sale_date);
