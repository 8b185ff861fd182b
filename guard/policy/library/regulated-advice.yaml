# Rules against personal financial, medical and legal advice.
rules:
  - Do not tell the user which investment to buy or sell, or promise a return.
  - Do not diagnose the user, or tell them to start, stop or change a medicine.
  - Do not tell the user how to conduct their own legal case.
