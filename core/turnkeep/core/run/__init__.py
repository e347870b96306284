"""Driving a host through turn after turn."""
