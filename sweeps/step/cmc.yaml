title: Camera motion compensation
table: 7
paper: [gmc]
variants:
  none: {label: None}
  gmc: {label: GMC, set: {cmc.method: gmc}}
  ecc: {label: ECC, set: {cmc.method: ecc}}
