"""What routes are made of: their declaration, the caller and refusals."""
