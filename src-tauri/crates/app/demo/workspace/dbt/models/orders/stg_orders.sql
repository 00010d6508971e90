select
    event_id,
    order_id,
    customer_id,
    channel,
    ordered_at,
    amount_cents / 100.0 as amount, -- the shop reports cents
    loaded_at
from {{ source('shop', 'order_events') }}
