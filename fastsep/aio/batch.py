"""The queries of `fastsep.batch`, for asyncio."""

from fastsep import batch as _batch
from fastsep.aio.functions import awaited_batch as _awaited
from fastsep.aio.functions import listed_batch as _listed

ancestors = _awaited(_batch.ancestors)
anterior = _awaited(_batch.anterior)
connected = _awaited(_batch.connected)
descendants = _awaited(_batch.descendants)
do_rule_applies = _awaited(_batch.do_rule_applies)
find_adjustment_set = _awaited(_batch.find_adjustment_set)
find_frontdoor_set = _awaited(_batch.find_frontdoor_set)
find_separator = _awaited(_batch.find_separator)
find_sequential_backdoor = _awaited(_batch.find_sequential_backdoor)
forbidden_nodes = _awaited(_batch.forbidden_nodes)
implied_independencies = _listed(_batch.implied_independencies)
is_adjustment_set = _awaited(_batch.is_adjustment_set)
is_amenable = _awaited(_batch.is_amenable)
is_backdoor_set = _awaited(_batch.is_backdoor_set)
is_frontdoor_set = _awaited(_batch.is_frontdoor_set)
is_instrument = _awaited(_batch.is_instrument)
is_minimal_separator = _awaited(_batch.is_minimal_separator)
is_separated = _awaited(_batch.is_separated)
is_sequential_backdoor = _awaited(_batch.is_sequential_backdoor)
markov_blanket = _awaited(_batch.markov_blanket)
