slice_name: Fares by area
viz_type: pie
params:
  groupby: [area]
  metric: takings
cache_timeout: null
uuid: chart-1
dataset_uuid: set-1
