"""Empirica's database as the ledger."""
