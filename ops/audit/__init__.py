"""An auditor's tools: writing an export, and checking one."""
