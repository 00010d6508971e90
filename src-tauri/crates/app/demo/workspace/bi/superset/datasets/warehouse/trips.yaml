table_name: fct_trips
schema: analytics
main_dttm_col: booked_at
cache_timeout: 43200
uuid: 0d6f0c1e-0000-4000-8000-000000000002
database_uuid: 0d6f0c1e-0000-4000-8000-000000000001
columns:
  - column_name: booked_at
  - column_name: depot
  - column_name: minutes
metrics:
  - metric_name: minutes_driven
    expression: SUM(minutes)
