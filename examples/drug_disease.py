"""Drug-disease candidates from a bipartite graph.

    python examples/drug_disease.py associations.tsv

The file has a row for each known association: the drug, then the disease.
"""

import sys

import gravec

graph = gravec.read(sys.argv[1], bipartite=True)

# Only drug-disease pairs with no known association are proposed.
candidates = gravec.predict(graph, k=10)
print(candidates.summary)
for row in candidates:
    print(f"{row['source']}\t{row['target']}\t{row['score']:.2f}")

disease = candidates[0]["target"]
drugs = gravec.predict(graph, for_nodes=disease, k=5)
print(f"Drugs to try for {disease}:", *drugs["target"])
print(drugs.summary)
