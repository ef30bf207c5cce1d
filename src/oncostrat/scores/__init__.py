"""Recipes, frozen models and their validation."""
