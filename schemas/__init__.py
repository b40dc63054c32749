"""What users send: the bodies and queries of requests, and their files."""
