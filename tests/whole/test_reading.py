"""Every form of a collection gives the same graphs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import gravec
from gravec.errors import InputError, ParameterError
from tests.whole import samples

# Ethanol, a lone sodium ion and acetic acid.
SMILES = ["CCO", "[Na+]", "CC(=O)O"]
EDGES = """graph_id,source,target,relation,source_label,target_label,class
a,1,2,single,C,C,x
a,2,3,single,C,O,x
b,1,,,Na+1,,y
c,1,2,single,C,C,x
c,2,3,double,C,O,x
c,4,2,single,O,C,x
"""


def signature(graphs, **options):
    return gravec.kernel(graphs, edge_labels=True, others=SMILES, **options).tolist()


def as_networkx():
    graphs = [graph.to_networkx() for graph in gravec.read_collection(SMILES)]
    return [nx.Graph(graph) for graph in graphs]


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return written


def test_atoms_and_bonds():
    graphs = gravec.read_collection(["c1ccccc1C#N", " [NH4+].[Cl-] "])
    assert graphs.packed.types.counts() == {"C": 7, "Cl-1": 1, "N": 1, "N+1": 1}
    assert graphs.packed.relations.counts() == {"single": 1, "aromatic": 6, "triple": 1}
    assert graphs.offsets.tolist() == [0, 8, 10]


def test_every_form_gives_the_same_graphs(write, tmp_path):
    (folder := tmp_path / "graphs").mkdir()
    for k, graph in enumerate(as_networkx()):
        nx.write_graphml(graph, folder / f"g{k}.graphml")
    (folder / "labels.csv").write_text("graph,label\ng2,x\ng0,x\ng1,y\n")
    with Chem.SDWriter(tmp_path / "m.sdf") as writer:
        for smiles, kind in zip(SMILES, "xyx", strict=True):
            (molecule := Chem.MolFromSmiles(smiles)).SetProp("class", kind)
            writer.write(molecule)
    table = pd.DataFrame({"SMILES": SMILES, "label": [*"xyx"]})
    labelled = [
        write("edges.csv", EDGES),
        pd.read_csv(tmp_path / "edges.csv"),
        folder,
        tmp_path / "m.sdf",
        table,
        write("m.csv", table.to_csv()),
    ]
    bare = [
        as_networkx(),
        list(gravec.read_collection(SMILES)),
        [*map(Chem.MolFromSmiles, SMILES)],
        table["SMILES"],
        np.array(SMILES),
        write("m.smi", "# Three\nCCO ethyl alcohol\n\n[Na+]\tsodium\nCC(=O)O acid\n"),
        write("one-column.csv", "smiles\n" + "\n".join(SMILES)),
    ]
    for form in (*labelled, *bare):
        assert signature(form) == signature(SMILES)
        assert len(gravec.embed(form, dim=2)) == 3
    assert [gravec.read_collection(form).y.tolist() for form in labelled] == [[*"xyx"]] * 6


def test_edges_with_a_table_of_nodes(write):
    edges = write("e.tsv", "7\ta\tb\t2\n7\tb\ta\t2\n10\ta\tc\t3\n")
    nodes = pd.DataFrame(
        {"graph": [7, 7, 10, 10, 11], "node": [*"abacz"], "element": [*"CNCOS"], "mass": range(5)}
    )
    graphs = gravec.read_collection(
        edges, graph_id=0, nodes=nodes, features="mass", labels={10: 1.5, 7: 2}
    )
    assert graphs.ids.tolist() == ["7", "10", "11"]
    assert graphs["10"].adjacency.toarray().tolist() == [[0, 3], [3, 0]]
    assert (graphs["10"].features.tolist(), graphs["11"].types.counts()["S"]) == ([[2], [3]], 1)
    np.testing.assert_equal(graphs.y, [2, 1.5, np.nan])


def test_a_node_needs_its_label_once_and_may_not_have_two(write):
    once = write("once.csv", EDGES.replace("a,2,3,single,C", "a,2,3,single,"))
    assert signature(once) == signature(SMILES)
    with pytest.raises(InputError, match=r"line 2.*another 'target_label'"):
        gravec.read_collection(write("two.csv", EDGES.replace("a,2,3,single,C", "a,2,3,single,N")))


def test_a_tu_folder_may_skip_the_number_of_an_empty_graph(write, tmp_path):
    write("T_A.txt", "1, 2\n2, 1\n")
    write("T_graph_indicator.txt", "1\n1\n3\n")
    write("T_graph_labels.txt", "5\n6\n7\n")
    graphs = gravec.read_collection(tmp_path)
    assert (graphs.offsets.tolist(), graphs.y.tolist()) == ([0, 2, 2, 3], [*"567"])
    write("T_graph_labels.txt", "5\n6\n7\n8\n")
    with pytest.raises(InputError, match="4 lines"):
        gravec.read_collection(tmp_path)


def test_pyg_graphs_keep_one_hot_labels_and_their_class():
    import torch
    from torch_geometric.data import Batch, Data

    def data(ends, kinds, bonds, y):
        ends = torch.tensor(ends, dtype=torch.long).reshape(-1, 2).T
        bonds = torch.eye(2)[bonds * 2]
        return Data(
            torch.eye(3)[kinds], torch.cat([ends, ends.flip(0)], 1), bonds, torch.tensor([y])
        )

    graphs = [
        data([(0, 1), (1, 2)], [0, 0, 2], [0, 1], 1),
        data([], [1], [], 0),
        data([], [], [], 1),
    ]
    for form in (graphs, Batch.from_data_list(graphs)):
        found = gravec.read_collection(form)
        assert (found.offsets.tolist(), found.y.tolist()) == ([0, 3, 4, 4], [1, 0, 1])
        assert found.packed.types.codes.tolist() == [0, 0, 2, 1]
        assert (found.packed.relations.counts(), found.packed.features) == ({0: 1, 1: 1}, None)


def test_a_bad_molecule_is_named_by_its_line(write):
    path = write("m.csv", "id,smiles,y\nm1,CCO,1\nm2,C1CC,0\nm3,C(C)(C)(C)(C)C,1\nm4,CN,0\n")
    with pytest.raises(InputError, match=r"line 3.*'C1CC' is not valid SMILES.*skip_invalid"):
        gravec.read_collection(path)
    with pytest.raises(InputError, match=r"line 2.*valence"):
        gravec.read_collection(write("m.smi", "CCO\nC(C)(C)(C)(C)C\n"))
    with pytest.raises(InputError, match="'CC O' is not valid"):
        gravec.read_collection(["CC O"])
    graphs = gravec.read_collection(path, skip_invalid=True)
    assert (graphs.ids.tolist(), graphs.y.tolist()) == (["m1", "m4"], ["1", "0"])


def test_labels_are_classes_or_amounts(write):
    path = write("m.csv", "smiles;pIC50;logP;assay\nCCO;5,5;1;>10\nCN;;2;1,5\nCC;7;-3,5;2,5\n")
    assert gravec.read_collection(path).labelled.sum() == 0
    np.testing.assert_equal(gravec.read_collection(path, labels="pIC50").y, [5.5, np.nan, 7])
    assert gravec.read_collection(path, labels="logP,pIC50").y[2].tolist() == [-3.5, 7]
    with pytest.raises(InputError, match="'>10'"):
        gravec.read_collection(path, labels="assay")
    with pytest.raises(ParameterError, match="Did you mean 'logP'"):
        gravec.read_collection(path, labels="logp")


def test_slices_and_masks_take_graphs_with_all_that_they_have():
    graphs = samples.collection(6)
    part = graphs[np.array([4, 1])]
    assert (part.ids.tolist(), part.y.tolist()) == ([4, 1], ["tree", "lattice"])
    expected = gravec.kernel(graphs, edge_labels=True)[[4, 1]][:, [4, 1]]
    assert np.array_equal(gravec.kernel(part, edge_labels=True), expected)
    assert len(graphs[graphs.y == "tree"]) == len(graphs[::2]) == 3


def test_one_graph_and_a_collection_are_told_apart(write):
    path = write("edges.csv", EDGES.replace("b,1,,,Na+1,,y\n", ""))
    for many in (path, as_networkx(), SMILES):
        with pytest.raises(InputError, match="read_collection"):
            gravec.read(many)
        with pytest.raises(ParameterError, match="wl-subtree"):
            gravec.embed(many, "deepwalk")
    assert gravec.read(path, format="edges").n_nodes == 4
    pairs = [("a", "b"), ("b", "c")]
    for one in (pairs, nx.Graph(pairs), write("one.csv", "source,target\na,b\nb,c\n")):
        assert np.array_equal(
            gravec.embed(one, "netlsd").vectors, gravec.embed([pairs], "netlsd").vectors
        )


def tu_folder(write, **parts):
    paths = [write(f"X_{name}.txt", text.replace("/", "\n")) for name, text in parts.items()]
    return paths[0].parent


@pytest.mark.parametrize("mark", ["\t", ";", " ", ", "])
def test_tu_files_may_have_any_separator(write, mark):
    parts = {"A": "1,2/2,3/4,5", "node_attributes": "0.5,1/1,2/2,3/3,4/4,5.5"}
    parts = {name: text.replace(",", mark) for name, text in parts.items()}
    graphs = gravec.read_collection(tu_folder(write, graph_indicator="1/1/1/2/2", **parts))
    assert [graph.n_edges for graph in graphs] == [2, 1]
    assert graphs.packed.features[[0, 4]].tolist() == [[0.5, 1], [4, 5.5]]


def test_tu_keeps_every_column_of_labels_and_parallel_edges(write):
    parts = {"A": "1,2/2,1/1,2/2,1/3,4", "edge_labels": "0/0/1/1/0", "graph_labels": "0, 1/1, 1"}
    parts |= {"graph_indicator": "1/1/2/2", "node_labels": "0, 1/0, 2/0, 1/1, 1"}
    graphs = gravec.read_collection(tu_folder(write, **parts))
    assert graphs.packed.types.counts() == {"0,1": 2, "0,2": 1, "1,1": 1}
    assert graphs.packed.relations.counts() == {"0": 2, "1": 1}
    assert graphs.y.tolist() == [[0, 1], [1, 1]]


def test_rdkit_molecules_read_as_their_smiles_and_keep_their_properties():
    phenol = Chem.AddHs(Chem.MolFromSmiles("c1ccccc1O"))
    Chem.Kekulize(phenol, clearAromaticFlags=True)
    phenol.SetProp("class", "x")
    graphs = gravec.read_collection([phenol])
    assert signature(graphs) == signature(["c1ccccc1O"])
    assert (graphs.y.tolist(), phenol.GetNumAtoms()) == (["x"], 13)


def sd_text(**properties):
    fields = "".join(f"> <{key}>\n{value}\n\n" for key, value in properties.items())
    blocks = [Chem.MolToMolBlock(Chem.MolFromSmiles(smiles)) for smiles in SMILES]
    return "".join(f"{n}{block}{fields}$$$$\n" for n, block in zip("aéc", blocks, strict=True))


@pytest.mark.parametrize(
    "data",
    [
        sd_text(SMILES="C").encode(),
        sd_text(source="ChEMBL", target="EGFR").encode(),
        sd_text().encode("latin-1"),
        sd_text().replace("\n", "\r\n").encode("utf-8-sig"),
        sd_text().encode() + b"\n\n",
    ],
    ids=["smiles", "target", "latin-1", "windows", "blank end"],
)
def test_an_sd_file_gives_its_structures_under_their_titles(tmp_path, data):
    (tmp_path / "m.sdf").write_bytes(data)
    graphs = gravec.read_collection(tmp_path / "m.sdf")
    assert (graphs.ids.tolist(), signature(graphs)) == ([*"aéc"], signature(SMILES))


def test_a_skipped_record_costs_the_others_no_title(write):
    path = write("m.sdf", sd_text().replace("Na", "Qq"))
    assert gravec.read_collection(path, skip_invalid=True).ids.tolist() == ["a", "c"]


def test_smiles_lines_and_tables_of_other_tools(write):
    graphs = gravec.read_collection(write("m.smi", "C[C@H](N)O |&1:1| a\nCCN,b\nCC\tc d\n"))
    assert graphs.ids.tolist() == ["a", "b", "c d"]
    table = write("m.csv", "smiles,source,target\nCCO,ChEMBL,EGFR\nCCN,ZINC,EGFR\n")
    assert gravec.read_collection(table).packed.types.counts() == {"C": 4, "N": 1, "O": 1}


def test_a_shuffled_series_does_not_label_a_list_by_its_index():
    table = pd.DataFrame({"smiles": SMILES, "kind": [*"xyz"]}).iloc[[2, 0, 1]]
    assert gravec.read_collection(table.smiles, labels=table.kind).y.tolist() == [*"zxy"]
    with pytest.raises(InputError, match="tolist"):
        gravec.read_collection(table.smiles.tolist(), labels=table.kind)


def test_a_folder_with_dots_in_its_names_and_ids_for_labels(write, tmp_path):
    for size in (2, 3):
        nx.write_gexf(nx.path_graph(size), tmp_path / f"path.{size}.gexf")
    write("labels.csv", "graph,label\npath.3,long\npath.2,short\n")
    graphs = gravec.read_collection(tmp_path)
    assert (graphs.y.tolist(), graphs.packed.types) == (["short", "long"], None)


def test_a_table_of_nodes_may_not_list_one_twice(write):
    nodes = write("n.csv", "graph,node,label\ng,a,C\ng,b,C\ng,a,N\n")
    with pytest.raises(InputError, match=r"line 4.*twice"):
        gravec.read_collection(write("e.csv", "graph,source,target\ng,a,b\n"), nodes=nodes)


def test_negative_weights_are_refused_as_for_one_graph(write):
    path = write("e.csv", "graph,source,target,weight\ng,a,b,1\nh,a,b,-1\n")
    with pytest.raises(InputError, match=r"negative weights.*--no-weight"):
        gravec.embed(path, "netlsd")
