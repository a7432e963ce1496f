title: Feature update
table: 11
kind: choose
paper: [ema]
context: {main.summation: appearance_only}
note: Matched on appearance alone. The choice takes effect only once appearance is promoted.
variants:
  bank_100: {label: Bank of 100, set: {features.update: bank, features.bank_size: 100}}
  bank_50: {label: Bank of 50, set: {features.update: bank, features.bank_size: 50}}
  bank_10: {label: Bank of 10, set: {features.update: bank, features.bank_size: 10}}
  ema: {label: EMA, set: {features.update: ema}}
  dynamic_appearance: {label: Dynamic appearance, set: {features.update: dynamic}}
