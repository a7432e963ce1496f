# @package _global_
# The 13 steps of "Tracking-by-detection in Multi-object Tracking: Survey and Experiments".
steps:
  - kalman_state
  - oai
  - kalman_update
  - basic_parameters
  - cmc
  - distance
  - extra_distance
  - distance_tricks
  - feature_update
  - summation
  - association
  - score_fusion
  - post_processing
