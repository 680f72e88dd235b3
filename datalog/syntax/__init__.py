"""Turns the text of rule files into syntax trees."""
