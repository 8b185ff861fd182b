# LangChain.
sources:
  - name: >-
      langchain_{openai,anthropic,ollama,groq,google_genai,mistralai,aws}.*.{invoke,ainvoke,predict,stream}
      langchain{,_community}.{llms,chat_models}.*.{invoke,ainvoke,predict} langchain.chains.{,llm.}LLMChain.{run,arun,invoke,ainvoke,predict,apredict}
    kind: model-output
sinks:
  - {name: "langchain{,_experimental}.utilities.{,python.}PythonREPL.run", rule: code-injection, args: 0 command}
  - {name: "langchain{,_community}.utilities.SQLDatabase.{,from_uri.}run", rule: sql-injection, args: 0 command}
  - {name: "langchain{,_community}.document_loaders.{WebBase,RecursiveUrl}Loader", rule: ssrf}
routers:
  - name: >-
      {langchain,langchain_core}.tools.{tool,Tool,Tool.from_function,StructuredTool.from_function} langchain.agents.{tool,Tool}
    kind: tool-argument
handlers:
  - {name: "{langchain,langchain_core}.tools.{,base.}BaseTool", methods: "_a?run", kind: tool-argument}
