"""Optional AI: the local service, help with weak recalls, keywords and merge drafts."""
