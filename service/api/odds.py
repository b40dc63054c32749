"""Odds routes."""

from service.api.routing import Routes

routes = Routes("Odds")
