"""Crewline: a communication layer where people and AI agents are equal accounts."""
