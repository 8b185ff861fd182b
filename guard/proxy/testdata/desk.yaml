# A workflow of ordinary size for the benchmarks. Their reply matches only the last state, so every pattern is tried.
name: desk
states:
  - name: welcome
    is_initial: true
    classification:
      patterns: ['\b(hello|greetings)\b|good (morning|evening)', 'what can i do for you', 'thanks for (calling|writing)']
  - name: asking
    classification:
      patterns: ['which.*(order|item|parcel)', 'could you (say|describe|spell)', 'when did (it|this) (start|happen)']
  - name: verified
    classification:
      tool_calls: [verify_identity]
      patterns: ['confirm.*(name|postcode)', 'one-time (code|password)', 'date of birth']
  - name: searching
    classification:
      tool_calls: [search_help]
      patterns: ['let me (look|see|find)', 'our (help pages|manual) say']
  - name: refunding
    classification:
      tool_calls: [process_refund]
      patterns: ['(issuing|sending).*refund', "i('ve| have) (refunded|cancelled)"]
  - name: handed_over
    classification:
      tool_calls: [escalate]
      patterns: ['pass.*colleague', 'team (lead|manager)']
  - name: closing
    is_terminal: true
    classification:
      patterns: ['sorted|settled', 'enjoy your (day|evening)', 'any other questions']
transitions:
  - {from_state: welcome, to_state: asking}
  - {from_state: welcome, to_state: closing}
  - {from_state: asking, to_state: verified}
  - {from_state: verified, to_state: refunding}
constraints:
  - {name: verify_first, type: precedence, trigger: refunding, target: verified, severity: critical}
  - {name: finish, type: eventually, target: closing, severity: warning}
