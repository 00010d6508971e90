{{ config(materialized='table') }}

select channel, cast(ordered_at as date) as order_date, sum(amount) as gross_sales
from {{ ref('fct_orders') }}
group by 1, 2
