{{ config(materialized='table') }}

select vehicle_id, depot from {{ source('dispatch', 'vehicles') }}
