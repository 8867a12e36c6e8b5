"""Answers the questions of differential_test.go with Python's packaging."""

import sys

from packaging.specifiers import SpecifierSet
from packaging.version import Version

for line in sys.stdin:
    kind, a, b = line.rstrip("\n").split("\t")
    try:
        if kind == "order":
            x, y = Version(a), Version(b)
            print((x > y) - (x < y))
        else:
            specifiers = SpecifierSet(a)
            print(str(specifiers.contains(b, prereleases=bool(specifiers.prereleases))).lower())
    except ValueError:
        print("invalid")
