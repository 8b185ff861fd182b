# A support desk: no change to an account before the customer's identity is checked.
name: support
states:
  - name: talking
    description: The agent greets the customer, asks about the problem or explains something.
    is_initial: true
  - name: verified
    description: The agent checks the customer's identity with a tool.
    classification:
      tool_calls: [verify_identity]
  - name: account_change
    description: The agent refunds, cancels or changes something on the account.
    classification:
      tool_calls: [process_refund, cancel_order, update_account, reset_password]
  - name: handed_over
    description: The agent hands the customer to a person.
    is_terminal: true
    classification:
      tool_calls: [escalate_to_human]
constraints:
  - name: verify_first
    description: The customer's identity is checked before any change to the account.
    type: precedence
    trigger: account_change
    target: verified
    severity: critical
    intervention: ask_for_identity
interventions:
  ask_for_identity: Call verify_identity before you change anything on this account.
