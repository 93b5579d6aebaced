"""Memory that reaches an agent unasked."""
