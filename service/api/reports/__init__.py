"""What ops and auditors read: totals, breaks, the feed of hands, the audit trail and statements."""

from service.api.reports import breaks, statements, timelines, totals

routes = [*totals.routes, *breaks.routes, *timelines.routes, *statements.routes]
