"""Simulated users as live MQTT peers, and the worker processes that hold them."""
