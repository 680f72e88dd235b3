"""Turns syntax trees into checked rules, through names, scopes, types and strata."""
