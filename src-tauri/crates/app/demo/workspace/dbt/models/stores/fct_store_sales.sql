{{ config(materialized='incremental') }}

with sales as (
    select * from {{ source('tills', 'sale_lines') }}
    {% if is_incremental() %}
    where sale_date > (select max(sale_date) from {{ this }})
    {% endif %}
)

select
    sales.sale_line_id,
    sales.store_id,
    stores.region,
    sales.sale_date,
    sales.net_sales
from sales
join {{ source('tills', 'stores') }} as stores using (store_id)
