title: Post-processing
table: 15
paper: [gsi]
last: true
variants:
  none: {label: None}
  aflink: {label: AFLink, set: {post.link: aflink}}
  li:
    label: LI
    set: {post.fill: li}
    not_on: &unlabelled  # By a dataset's scoring rules.
      DanceTrack: fully hidden people are not labelled, so gaps are not filled
  gsi: {label: GSI, set: {post.fill: gsi}, not_on: *unlabelled}
  gbi: {label: GBI, set: {post.fill: gbi}, not_on: *unlabelled}
  aflink+li: {label: AFLink + LI, set: {post.link: aflink, post.fill: li}, not_on: *unlabelled}
  aflink+gsi: {label: AFLink + GSI, set: {post.link: aflink, post.fill: gsi}, not_on: *unlabelled}
  aflink+gbi: {label: AFLink + GBI, set: {post.link: aflink, post.fill: gbi}, not_on: *unlabelled}
