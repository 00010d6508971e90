-- Brings the raw tables up to the variable `until`.

create schema if not exists raw;

create or replace table raw.order_events as
select * from order_events where loaded_at <= getvariable('until');

create or replace table raw.vehicles as
select cast(id as int) as vehicle_id, ['north', 'south', 'harbour'][1 + id % 3] as depot
from range(1, 401) as vehicles(id);

set variable dispatched = getvariable('faulty') + interval 50 minute;
create or replace table raw.trips as
select trip_id,
    case when not is_queued or getvariable('dispatched') <= getvariable('until') then vehicle_id end as vehicle_id,
    minutes, booked_at,
    case when is_queued and getvariable('dispatched') <= getvariable('until')
        then getvariable('dispatched') else booked_at end as updated_at
from trips where booked_at <= getvariable('until');

create or replace table raw.stores as
select cast(id as int) as store_id, case when id <= 12 then 'Nordics' when id <= 40 then 'DACH' else 'UK' end as region
from range(1, 61) as stores(id);

create or replace table raw.sale_lines as
select * from sale_lines where loaded_at <= getvariable('until');

create or replace table raw.customers as
select cast(id as int) as customer_id, 'customer' || id || '@example.invalid' as contact,
    ['bronze', 'bronze', 'silver', 'gold'][1 + cast(hash(id) % 4 as int)] as tier,
    cast(900 * chance(id + 0.4) as int) as points
from range(1, 5001) as customers(id);
