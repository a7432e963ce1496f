title: Summation of spatial and appearance distances
table: 12
paper: [weighted_sum]
after: [feature_update]
variants:
  spatial_only: {label: Spatial only}
  appearance_only: {label: Appearance only, set: {main.summation: appearance_only}}
  weighted_sum:
    label: Weighted sum
    set: {main.summation: weighted_sum}
    own: {main.appearance_weight: [0.1, 0.3, 0.5, 0.7, 0.9]}
  thresholded_weighted_sum:
    label: Thresholded sum
    set: {main.summation: thresholded_weighted_sum, main.min_iou: 0.1}
    own: {main.appearance_weight: [0.1, 0.3, 0.5, 0.7, 0.9]}
  geometric_mean: {label: Geometric mean, set: {main.summation: geometric_mean}}
  adaptive_weighting: {label: Adaptive weighting, set: {main.summation: adaptive_weighting}}
  minimum: {label: Minimum, set: {main.summation: minimum}}
