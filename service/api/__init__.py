"""Flask blueprints, authentication and errors."""
