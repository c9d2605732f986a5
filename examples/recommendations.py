"""Recommendations that take in new users, with no retraining.

    python examples/recommendations.py yesterday.csv today.csv

Each file has a row for each user and an item that they chose. Today's has yesterday's rows too.
"""

import sys
import tempfile
from pathlib import Path

import gravec

yesterday, today = (gravec.read(path, bipartite=True) for path in sys.argv[1:])

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "vectors.parquet"
    gravec.embed(yesterday, task="link", dim=32).save(path)
    # Later, in another process: the old vectors stay as they are.
    vectors = gravec.extend(gravec.load(path), today)

users, items = today.types.names
new = vectors.flags["extended"] & ~vectors.untrained & (vectors.types == users)
for row in gravec.predict(today, vectors, for_nodes=vectors.ids[new], type=items, k=3):
    print(f"{row['source']}\t{row['target']}")
