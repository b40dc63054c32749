"""Health, readiness and the metrics for Prometheus."""
