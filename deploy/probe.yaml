# A check of every host link, in about ten seconds: tracewarden probe deploy/probe.yaml
actions:
- name: h2d-64MiB
  module: pebb
  device: all
  host_to_device: true
  device_to_host: false
  block_size: 67108864
  b2b: true
  warm_calls: 3
  hot_calls: 20
  duration: 5000

- name: d2h-64MiB
  module: pebb
  device: all
  host_to_device: false
  device_to_host: true
  block_size: 67108864
  b2b: true
  warm_calls: 3
  hot_calls: 20
  duration: 5000
