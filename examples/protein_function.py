"""Protein function from an interaction network.

    python examples/protein_function.py interactions.tsv functions.tsv

The first file has a row for each pair of proteins that interact. The second has a row for each
protein and known function. Proteins with no known function get the likeliest three.
"""

import sys

import gravec

interactions, functions = sys.argv[1:]
graph = gravec.read(interactions, labels=functions)
found = gravec.predict(graph, task="label", k=3)

print(found.summary)
for row in sorted(found, key=lambda row: -row["probability"])[:10]:
    print(f"{row['node']}\t{row['label']}\t{row['probability']:.2f}")
