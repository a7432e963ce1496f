# @package _global_
# The survey's 13 steps, then ideas that it did not try, under the same rule. A step resets every
# key that one of its variants sets, so each idea has a step of its own.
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
  - kalman_noise
  - lost_damping
  - nsa
  - height_power
  - depth_cost
  - shape_cost
  - low_penalty
  - output_box
  - coasting
  - rounds
  - oai_among_new
  - motion_link
