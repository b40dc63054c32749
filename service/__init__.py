"""The game server. Imports run api, app, projections, adapters, domain, log."""
