"""What /openapi.json holds."""
