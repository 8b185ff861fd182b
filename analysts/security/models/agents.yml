# Tools in the other agent frameworks: LlamaIndex, CrewAI, smolagents, Pydantic AI, AutoGen, Semantic Kernel, Agno and Strands.
kinds:
  - name: own-tool
    like: untrusted
    data: A tool's argument
    doubt: The class seems to be a tool for a model, which may be meant to have such power.
    rules: command-injection argument-injection code-injection template-injection sql-injection unsafe-deserialization path-traversal
signatures:
  - {function: "_?(execute|run|call)", class: "(Base|Agent|Function)?Tool", parameters: .*, kind: own-tool}
routers:
  - name: >-
      llama_index.core.tools.FunctionTool.from_defaults {crewai.tools,crewai_tools,smolagents,agno.tools,strands,claude_agent_sdk}.tool
      pydantic_ai.Agent.{tool,tool_plain} autogen.register_function autogen_core.tools.FunctionTool
      semantic_kernel.functions.kernel_function *.{tool_plain,register_for_llm}
    kind: tool-argument
handlers:
  - {name: "{crewai.tools,crewai_tools}.BaseTool smolagents.Tool", methods: "_a?run|forward", kind: tool-argument}
