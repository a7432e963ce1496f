title: TrackTrack's initialisation
after: [oai]
variants:
  oai_among_new:
    label: OAI among newcomers too
    set: {oai.enabled: true, oai.among_new: true}
