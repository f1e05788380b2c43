"""The same job as main_job.cpp, for a Python that has the package installed."""

import sys
from pathlib import Path

import tuplegrid
from tuplegrid.patterns import SharedHash

package = Path(tuplegrid.__file__).parent
assert package.is_relative_to(sys.prefix)
assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
assert tuplegrid.__version__ == sys.argv[1]

with tuplegrid.Server(listen="127.0.0.1:0") as server, tuplegrid.connect(server.address) as grid:
    orders = grid.create("orders", "id INTEGER PRIMARY KEY, price DOUBLE")
    events = orders.event_browser("price < 100", timeout=1)
    for id in range(1000):
        orders.put({"id": id, "price": id})
    counts = SharedHash(grid, "counts")
    counts.set("matches", orders.count("price < 100"))
    followed = sum(event.kind == "put" for event in events)
    taken = len(list(orders.take_browser("price < 100", timeout=0)))
    print(
        f"{counts.get('matches')} match, {followed} followed, {taken} taken, {orders.count()} left"
    )
