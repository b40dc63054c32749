"""An auditor's tools: writing an export, checking one, and watching a live log."""
