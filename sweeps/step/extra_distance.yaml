title: Additional distance
table: 9
paper: [smb_conf0.75]
variants:
  none: {label: None}
  ocm: {label: OCM, set: {main.ocm: 0.2}}
  rocm: {label: ROCM, set: {main.rocm: 0.05}}
  conf_cost:
    label: Confidence cost
    set: {main.confidence_cost: 0.25}
    own: {main.confidence_cost: [0.1, 0.25, 0.5, 1.0]}
  rocm+conf_cost:
    label: ROCM + confidence cost
    set: {main.rocm: 0.05, main.confidence_cost: 0.25}
    own: {main.confidence_cost: [0.1, 0.25, 0.5, 1.0]}
  smb_conf0.75: {label: Boost conf 0.75, set: {main.boost_confidence: 0.75}}
  smb_shape0.75: {label: Boost shape 0.75, set: {main.boost_shape: 0.75}}
  smb_mahal0.25: {label: Boost Mahal 0.25, set: {main.boost_mahalanobis: 0.25}}
  smb_conf0.50+shape0.25:
    label: Boost conf + shape
    set: {main.boost_confidence: 0.5, main.boost_shape: 0.25}
  smb_conf0.50+mahal0.25:
    label: Boost conf + Mahal
    set: {main.boost_confidence: 0.5, main.boost_mahalanobis: 0.25}
  smb_shape0.50+mahal0.25:
    label: Boost shape + Mahal
    set: {main.boost_shape: 0.5, main.boost_mahalanobis: 0.25}
  smb_conf+shape+mahal:
    label: All three boosts
    set: {main.boost_confidence: 0.5, main.boost_shape: 0.25, main.boost_mahalanobis: 0.25}
