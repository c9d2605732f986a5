"""Molecules through RDKit: a node per heavy atom and an edge per bond."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from gravec.arrays import Array
from gravec.errors import InputError, import_extra
from gravec.graph import Categories, Collection, Edges, Graph
from gravec.ids import id_array
from gravec.io import files
from gravec.io.options import Log, Options, hint
from gravec.io.tables import Table, names
from gravec.io.tables.coding import encode
from gravec.io.tables.delimited import as_text
from gravec.io.tables.opening import file_table
from gravec.io.tables.table import columns_of
from gravec.messages import plural, progress

STRUCTURES = "smiles"
_BONDS = {1: "single", 1.5: "aromatic", 2: "double", 3: "triple"}
# The SMILES, any extension of ChemAxon's between bars, and the name.
_SMILES_LINE = re.compile(r"([^\s,;]*)(?:\s+\|[^|]*\|)?[\s,;]*(.*)")
_IDS = "id moleculeid molid compoundid chemblid moleculechemblid cid name molecule compound title"


def molecule_table(file: files.File, options: Options, log: Log) -> Table:
    """A table with a column of SMILES, or with RDKit's molecules for an SD file."""
    text = as_text(file.data, file.name, options, log).decode()
    if file.suffix == ".sdf":
        return _sd_table(text, file.name)
    lines = text.split("\n")
    kept = [n for n, line in enumerate(lines) if line.strip() and line.lstrip()[0] != "#"]
    rows = [_SMILES_LINE.findall(lines[n].strip())[0] for n in kept]
    if rows and names.find(re.split(r"[\s,;]+", lines[kept[0]]), names.SMILES):
        return file_table(file, options.but(header=True), log)
    cells = {"smiles": [row[0] for row in rows], "name": [row[1] for row in rows]}
    table = Table.of(file.name, cells)
    table.locate = lambda row: f"line {kept[row] + 1:,}"
    return table


def _sd_table(text: str, name: str) -> Table:
    """A record that RDKit refuses keeps its title, and has None for a structure."""
    records = _rdkit().Chem.SDMolSupplier()
    with _rdkit().rdBase.BlockLogs():
        records.SetData(text.rstrip() + "\n")
        found = id_array(records if text.strip() else ())
    titles = [records.GetItemText(row).partition("\n")[0].strip() for row in range(len(found))]
    facts = {"name": id_array(titles)} | properties(found)
    table = Table.of(name, {k: v.tolist() for k, v in facts.items() if k != STRUCTURES})
    table.columns = {STRUCTURES: found, **table.columns}
    table.locate = lambda row: f"record {row + 1:,}"
    return table


def properties(molecules: Iterable[Any]) -> dict[str, Array]:
    """A column for each property of RDKit's molecules. Other items have none."""
    records = (
        {key: each.GetProp(key) for key in each.GetPropNames()}
        if hasattr(each, "GetPropNames")
        else {}
        for each in molecules
    )
    return {key: id_array(cells) for key, cells in columns_of(records).items()}


def from_table(table: Table, column: str, id_column: Any, skip: bool, log: Log) -> Collection:
    """The other columns become the graphs' attributes."""
    facts = {title: id_array(table.head(title, len(table))) for title in table.names}
    given = facts.pop(column)
    title = names.find([*facts], _IDS) if id_column is None else table.find(id_column, "graph_id")
    ids = np.arange(len(table)) if table.index is None else table.index
    if title is not None and (codes := encode(table[title])[1][0]).max(initial=0) >= 0:
        unfit = (codes < 0) | (np.bincount(codes + 1)[codes + 1] > 1)
        if unfit.any() and id_column is not None:
            raise table.error(int(np.flatnonzero(unfit)[-1]), "this id is empty or repeated.")
        if unfit.any():
            log.note(f"{table.name}: {title!r} has gaps or repeats, so ids count rows from 0.")
        else:
            ids = facts.pop(title)
    facts = {key: cells for key, cells in facts.items() if key and any(c != "" for c in cells)}
    return from_molecules(
        ids, given, facts, skip, lambda row: f"{table.name}, {table.place(row)}", log
    )


def from_molecules(
    ids: Array,
    given: Iterable[Any],
    facts: dict[str, Array],
    skip: bool,
    place: Callable[[int], str],
    log: Log,
) -> Collection:
    """From SMILES strings or RDKit's molecules. An atom's label is its element and its charge."""
    chem, given = _rdkit().Chem, id_array(given)
    strict = chem.SmilesParserParams()
    strict.parseName = False  # Or "CC O" would pass as ethane with the name "O".
    atoms: list[str] = []
    sizes, bonds, good = [0], [], np.zeros(len(given), bool)
    with _rdkit().rdBase.BlockLogs(), progress("Reading molecules", len(given)) as advance:
        for row, item in enumerate(given):
            molecule = _molecule(chem, item, strict)
            advance(1)
            if molecule is None or not (n := molecule.GetNumAtoms()):
                if not skip:
                    raise InputError(
                        f"{place(row)}: {_fault(chem, item)}. Correct it, or leave out all such "
                        f"with {hint('skip_invalid', True)}."
                    )
                continue
            good[row], orders = True, chem.GetAdjacencyMatrix(molecule, useBO=True)
            orders = np.maximum(orders, orders.T)  # A dative bond is stored one way.
            u, v = orders.nonzero()
            bonds.append((u + len(atoms), v + len(atoms), orders[u, v]))
            for atom in map(molecule.GetAtomWithIdx, range(n)):
                charge = atom.GetFormalCharge()
                atoms.append(f"{atom.GetSymbol()}{charge:+}" if charge else atom.GetSymbol())
            sizes.append(n)
    if not good.any():
        raise InputError("There is no valid molecule.")
    if not good.all():
        first = place(int(np.argmin(good)))
        log.note(f"Left out {plural((~good).sum(), 'invalid molecule')}; the first is {first}.")
    sources, targets, orders = map(np.concatenate, zip(*bonds, strict=True))
    kinds, codes = np.unique(orders, return_inverse=True)
    relations = Categories(id_array(_BONDS.get(kind, f"order {kind:g}") for kind in kinds), codes)
    edges = Edges(sources.astype(np.int32), targets.astype(np.int32), relations=relations)
    elements, (codes,) = encode(Table.of("", {"atom": atoms})["atom"])
    nodes = Graph.of_nodes(np.arange(len(atoms)), types=Categories(elements, codes))
    texts = (item if isinstance(item, str) else chem.MolToSmiles(item) for item in given[good])
    return Collection(
        ids=ids[good],
        packed=nodes.with_edges(edges[sources < targets]),
        offsets=np.cumsum(sizes),
        attributes={"smiles": id_array(texts)} | {k: cells[good] for k, cells in facts.items()},
    )


def _molecule(chem: Any, item: Any, strict: Any) -> Any:
    """One form whatever the source: no hydrogen nodes, and aromatic rings. None if invalid."""
    if isinstance(item, str):
        return chem.MolFromSmiles(item.strip(), strict)
    try:
        return chem.RemoveHs(item) if isinstance(item, chem.Mol) else None
    except chem.MolSanitizeException:
        return None


def _fault(chem: Any, item: Any) -> str:
    if not isinstance(item, str) or not item.strip():
        return "the molecule is missing or cannot be read"
    if len(item.split()) > 1 or (raw := chem.MolFromSmiles(item.strip(), sanitize=False)) is None:
        return f"{item!r} is not valid SMILES"
    problems = [problem.Message() for problem in chem.DetectChemistryProblems(raw)]
    return f"{item!r} is no valid molecule ({'; '.join(problems[:1])})"


def _rdkit() -> Any:
    import_extra("rdkit.Chem", "molecules", "Reading molecules")
    return import_extra("rdkit", "molecules", "Reading molecules")
