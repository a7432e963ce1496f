title: Score fusion
table: 14
paper: ["on"]
after: [association]
note: Score fusion is switched in the pass for unconfirmed tracks only.
variants:
  "on": {label: With fusion, set: {association.fuse_unconfirmed: true}}
  "off": {label: Without fusion, set: {association.fuse_unconfirmed: false}}
