"""Has cosmic-ray skip all but a seeded sample of its mutants, and prints how many it has."""

import random
import sys

from cosmic_ray.work_db import use_db
from cosmic_ray.work_item import WorkerOutcome, WorkResult

with use_db(sys.argv[1]) as session:
    items = sorted(session.pending_work_items, key=lambda item: repr(item.mutations))
    random.Random(1).shuffle(items)
    skipped = [item.job_id for item in items[int(sys.argv[2]) :]]
    session.set_multiple_results(skipped, WorkResult(worker_outcome=WorkerOutcome.SKIPPED))
    print(len(items))
