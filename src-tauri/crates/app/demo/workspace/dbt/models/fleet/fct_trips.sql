{{
    config(
        materialized='incremental'
    )
}}

select
    trips.trip_id,
    trips.vehicle_id,
    vehicles.depot,
    trips.minutes,
    trips.booked_at,
    trips.updated_at
from {{ source('dispatch', 'trips') }} as trips
inner join {{ ref('dim_vehicles') }} as vehicles on vehicles.vehicle_id = trips.vehicle_id
{% if is_incremental() %}
where trips.booked_at > (select max(booked_at) from {{ this }})
{% endif %}
