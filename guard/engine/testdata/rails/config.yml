models:
  - {type: main, engine: openai, model: rails-own-model, parameters: {base_url: PROVIDER}}
  - {type: embeddings, engine: lengths, model: any}
rails:
  config:
    regex_detection:
      output:
        patterns: ["TOP SECRET"]
  input:
    flows: [self check input, mask input]
  output:
    flows: [regex check output, mask output]
prompts:
  - task: self_check_input
    content: "Should this be blocked? {{ user_input }}"
