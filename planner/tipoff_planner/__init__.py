"""Advice that selfish agents want to follow."""
