# The clients of Anthropic, Google, Ollama, Mistral and Cohere.
sources:
  - name: >-
      anthropic.{,Async}Anthropic.{,beta.}messages.{create,stream} ollama.{,Client.,AsyncClient.}{chat,generate} mistralai.Mistral.chat.complete
      cohere.Client{,V2}.chat google.genai.Client.models.generate_content *.generate_content{,_async}
    kind: model-output
