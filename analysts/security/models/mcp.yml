# Servers of the Model Context Protocol.
aliases:
  - {name: "mcp.server.{,fastmcp.,fastmcp.server.}FastMCP fastmcp.server.FastMCP", type: fastmcp.FastMCP}
routers:
  - name: >-
      fastmcp.FastMCP.{tool,add_tool,resource,prompt} mcp.server.{,lowlevel.}Server.{call_tool,read_resource,get_prompt}
      *.{tool,call_tool}
    kind: tool-argument
