select customer_id, email, tier
from {{ ref('dim_customers') }}
where tier <> 'bronze'
