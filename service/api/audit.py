"""Audit routes."""

from service.api.routing import Routes

routes = Routes("Audit")
