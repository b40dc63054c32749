"""What ops and auditors read: totals, breaks, hands, rounds, the audit trail and statements."""

from service.api.reports import breaks, statements, timelines, totals

routes = [*totals.routes, *breaks.routes, *timelines.routes, *statements.routes]
