# Tools in the other agent frameworks: LlamaIndex, CrewAI, smolagents, Pydantic AI, AutoGen, Semantic Kernel, Agno and Strands.
routers:
  - name: >-
      llama_index.core.tools.FunctionTool.from_defaults {crewai.tools,crewai_tools,smolagents,agno.tools,strands,claude_agent_sdk}.tool
      pydantic_ai.Agent.{tool,tool_plain} autogen.register_function autogen_core.tools.FunctionTool
      semantic_kernel.functions.kernel_function *.{tool_plain,register_for_llm}
    kind: tool-argument
handlers:
  - {name: "{crewai.tools,crewai_tools}.BaseTool smolagents.Tool", methods: "_a?run|forward", kind: tool-argument}
