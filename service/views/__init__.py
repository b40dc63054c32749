"""What the API answers. A shape is a TypedDict, from which /openapi.json is made too."""
