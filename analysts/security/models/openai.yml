# OpenAI's clients and Agents SDK, and the clients that copy their interface.
aliases:
  - {name: "openai.{Async,Azure,AsyncAzure}OpenAI groq.{,Async}Groq together.Together", type: openai.OpenAI}
sources:
  - name: >-
      openai.{,OpenAI.}{,chat.,beta.chat.}completions.{create,parse} openai.{,OpenAI.}responses.{create,parse} openai.{,Chat}Completion.{create,acreate}
      litellm.{completion,acompletion} agents.Runner.{run,run_sync} *.tool_calls *.completions.{create,parse}
    kind: model-output
routers:
  - {name: agents.function_tool, kind: tool-argument}
