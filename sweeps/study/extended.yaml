# @package _global_
# The survey's steps and ideas that it did not try, under the same rule. A step resets every key
# that one of its variants sets, so each idea has a step of its own. Offline steps come last, since
# filling gaps hides online gains.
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
  - bottom_edge
  - kalman_noise
  - vertical_noise
  - lost_damping
  - nsa
  - height_power
  - depth_cost
  - usual_depth_cost
  - low_penalty
  - output_box
  - coasting
  - rounds
  - oai_among_new
  - post_processing
  - motion_link
