"""The public home of `choose`."""

from iris.matching import choose as choose
