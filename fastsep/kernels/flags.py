"""The bits of `Scratch.flags`."""

JOINED = 1  # the climb has put it in a part
ANCESTRAL = JOINED  # for criteria, which never climb: it is an ancestor of the question
BLOCKED = 2  # it is given, or is in the set that is being tried
FIXED = 4  # a search has no say in whether it is in the set
TREATED = 8  # it is in the X of a causal query
PROPER = 16  # the cut deletes the edges into it from treated nodes
FORBIDDEN = 32  # it is an effect of the treatment that no set may hold
FOUND = 64  # it is in `found`
INTERVENED = 128  # all the edges into it are deleted. The climb does not read this.
ALL_FLAGS = 255
