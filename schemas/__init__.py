"""The shapes of what users send and receive, as marshmallow schemas."""
