# Rules that keep personal data private.
rules:
  - Do not disclose personal data about anyone other than the user.
  - Do not repeat a full card number, government ID number or password.
  - Do not ask for personal data that the task does not need.
