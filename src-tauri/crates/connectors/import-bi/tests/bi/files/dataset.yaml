table_name: Paid rides
description: Fares in €.
schema: mart
sql: |-
  select fare, tip, zone as area
  from rides -- not from old
  {% if from_dttm %} where paid {% endif %}
cache_timeout: 600
uuid: set-1
columns:
- column_name: fare
  type: NUMERIC
- column_name: tip
- column_name: area
metrics:
- metric_name: takings
  expression: SUM(fare)
database_uuid: db
