version: 2

sources:
  - name: shop
    schema: raw
    config:
      meta: { owner: Platform team (demo) }
    tables:
      - name: order_events
        description: One event for each order, streamed in from the web shop.

models:
  - name: stg_orders
    description: Order events, with amounts in euros.
  - name: fct_orders
    description: One row for each order. Gross sales are the sum of its amounts.
    config:
      meta: { owner: Data owner (demo) }
    columns:
      - name: order_id
        data_tests:
          - not_null
      - name: amount
        description: What the customer paid, in euros.
  - name: sales_by_channel
    description: Gross sales for each channel and day.
