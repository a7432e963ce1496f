title: Linking pieces of tracks by their motion
after: [post_processing]
last: true
note: A tracker has one linker, so where AFLink was promoted this has to beat it.
variants:
  motion_link:
    label: Motion link
    set: {post.link: motion}
    own: {post.link_limit: [0.4, 0.6, 0.8], post.link_gap_frames: [30, 60]}
