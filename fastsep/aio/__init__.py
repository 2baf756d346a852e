"""Every query for asyncio, on a graph that a server holds.

The arguments, answers, errors and recovery are those of the functions of the same names in
`fastsep` and `fastsep.batch`. Await a query, or read a lazy listing with `async for`. Cancelling a
task cancels its calls.

```python
async with fs.aio.connect("localhost:50051") as client:
    remote = await client.put(g)
    flags = await fs.aio.batch.is_separated(remote, xs, ys, givens)
    async for statement in fs.aio.implied_independencies(remote):
        print(statement)
```
"""

import fastsep as _fs
from fastsep.aio import batch as batch
from fastsep.aio.client import AsyncClient as AsyncClient
from fastsep.aio.client import AsyncGraph as AsyncGraph
from fastsep.aio.client import connect as connect
from fastsep.aio.functions import awaited as _awaited
from fastsep.aio.functions import listed as _listed

adjustment_sets = _listed(_fs.adjustment_sets)
ancestors = _awaited(_fs.ancestors)
anterior = _awaited(_fs.anterior)
are_equivalent = _awaited(_fs.are_equivalent)
chain_components = _awaited(_fs.chain_components)
connected = _awaited(_fs.connected)
descendants = _awaited(_fs.descendants)
distance = _awaited(_fs.distance)
do_rule_applies = _awaited(_fs.do_rule_applies)
factorization = _listed(_fs.factorization)
find_adjustment_set = _awaited(_fs.find_adjustment_set)
find_frontdoor_set = _awaited(_fs.find_frontdoor_set)
find_separator = _awaited(_fs.find_separator)
find_sequential_backdoor = _awaited(_fs.find_sequential_backdoor)
forbidden_nodes = _awaited(_fs.forbidden_nodes)
identify = _awaited(_fs.identify)
implied_independencies = _listed(_fs.implied_independencies)
instruments = _listed(_fs.instruments)
intervene = _awaited(_fs.intervene)
intervention_diagram = _awaited(_fs.intervention_diagram)
is_adjustment_set = _awaited(_fs.is_adjustment_set)
is_amenable = _awaited(_fs.is_amenable)
is_backdoor_set = _awaited(_fs.is_backdoor_set)
is_frontdoor_set = _awaited(_fs.is_frontdoor_set)
is_instrument = _awaited(_fs.is_instrument)
is_minimal_separator = _awaited(_fs.is_minimal_separator)
is_separated = _awaited(_fs.is_separated)
is_sequential_backdoor = _awaited(_fs.is_sequential_backdoor)
latent_projection = _awaited(_fs.latent_projection)
markov_blanket = _awaited(_fs.markov_blanket)
minimal_separators = _listed(_fs.minimal_separators)
moralize = _awaited(_fs.moralize)
open_paths = _listed(_fs.open_paths)
orient = _awaited(_fs.orient)
to_cpdag = _awaited(_fs.to_cpdag)
to_dag = _awaited(_fs.to_dag)
to_mag = _awaited(_fs.to_mag)
to_pag = _awaited(_fs.to_pag)
why_no_adjustment = _awaited(_fs.why_no_adjustment)
why_not_adjustment_set = _awaited(_fs.why_not_adjustment_set)
