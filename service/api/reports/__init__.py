"""What ops and auditors read: totals, breaks, hands, rounds, the audit trail and statements."""

from service.api.reports import back_office, breaks, statements, timelines, totals

routes = [
    *totals.routes,
    *breaks.routes,
    *timelines.routes,
    *statements.routes,
    *back_office.routes,
]
