"""Figures and explorers. A live model reaches them as a plain function."""
