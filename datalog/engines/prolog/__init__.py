"""Compiles rules to tabled Prolog, and runs them on SWI-Prolog through pyswip."""
