{{ config(materialized='table') }}

select
    customer_id,
    contact as email,
    tier,
    points
from {{ source('crm', 'customers') }}
