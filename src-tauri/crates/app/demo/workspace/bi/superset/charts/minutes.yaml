slice_name: Minutes driven by depot
viz_type: echarts_timeseries_line
uuid: 0d6f0c1e-0000-4000-8000-000000000003
dataset_uuid: 0d6f0c1e-0000-4000-8000-000000000002
params:
  x_axis: booked_at
  groupby: [depot]
  metrics: [minutes_driven]
