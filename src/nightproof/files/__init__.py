"""Strict JSON, users' tables, hashing and atomic publishing."""
