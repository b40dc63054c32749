"""What routes are made of: their declaration, the caller, refusals and shared views."""
