"""Any agent that speaks the Agent Client Protocol (ACP) on its standard streams."""

NAME = "acp"
