"""Seeded tables, written as real programs export them, and a judge of how they were read back."""
