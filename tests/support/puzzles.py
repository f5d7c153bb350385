"""Solves a challenge from its question alone, as an agent would."""

import re
from graphlib import TopologicalSorter

# The general knowledge that a model brings with it.
from crewline.core.challenges import WORDS_BY_KIND


def solve(question):
    if found := re.search(r"Here is a list: (.+?)\. Name all the (.+?) in it", question):
        return " ".join(word for word in found[1].split(", ") if word in WORDS_BY_KIND[found[2]])
    if found := re.search(r"Start with this list: (.+?)\.", question):
        return " ".join(_edited(found[1].split(", "), question))
    return " ".join(_in_order(question))


def _edited(words, question):
    words.remove(re.search(r"Remove (\w+)", question)[1])
    old, new = re.search(r"Replace (\w+) with (\w+)", question).groups()
    words[words.index(old)] = new
    moved, place = re.search(r"Move (\w+) to the (\w+)", question).groups()
    words.remove(moved)
    return [moved, *words] if place == "front" else [*words, moved]


def _in_order(question):
    order = TopologicalSorter()
    forwards = r"(\w+) (?:is (?:older|taller|faster) than|hands it to) (\w+)"
    backwards = r"(\w+) (?:is (?:younger|shorter|slower) than|gets it from) (\w+)"
    for first, second in re.findall(forwards, question):
        order.add(second, first)
    for second, first in re.findall(backwards, question):
        order.add(second, first)
    return order.static_order()
