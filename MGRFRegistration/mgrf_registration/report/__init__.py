"""The report: one HTML page that needs no other file and no network."""

from mgrf_registration.report.document import REPORT_HTML, ReportContent, export_report, write_report

__all__ = ["REPORT_HTML", "ReportContent", "export_report", "write_report"]
