"""The cheapest separator, as a minimum cut (van der Zander, Liśkiewicz and Textor 2019).

`network.py` has the flow network, `push_relabel.py` finds its maximum flow, and `cheapest.py`
decides how much of the graph the network needs.
"""
