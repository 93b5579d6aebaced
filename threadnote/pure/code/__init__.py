"""Citations: naming code, taking its fingerprint, and finding it again after it has changed."""
