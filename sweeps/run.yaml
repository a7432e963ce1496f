# The settings of `motablate run`. docs/study.md describes each.
defaults:
  - _self_
  - study: survey
  - grid: default

steps: []
start: null
path: greedy
rule: auto
tuning: per_dataset
tune_on: val
view: all
scorer: compiled
reruns: 6
removals: true
orders: 0
seed: 0
