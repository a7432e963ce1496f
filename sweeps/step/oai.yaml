title: Occlusion-aware initialisation
table: 4
paper: [oai]
variants:
  no_oai: {label: Without OAI}
  oai:
    label: With OAI
    set: {oai.enabled: true}
    own: {oai.max_iou: [0.25, 0.4, 0.55, 0.7]}
